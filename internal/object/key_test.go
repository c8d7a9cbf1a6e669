package object

import "testing"

func FuzzKey(f *testing.F) {
	for _, seed := range []string{"", "shop/db", "Database.example.com/shop/db", "/shop/db", "a/b/c/d"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// No second spelling of a mark may name an instance.
		if key := ParseKey(text); key.Name != "" && key.String() != text {
			t.Errorf("%q is read as %#v, which is written as %q", text, key, key.String())
		}
	})
}
