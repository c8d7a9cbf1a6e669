package marks

import "testing"

func FuzzRelease(f *testing.F) {
	for _, seed := range []string{"", "shop/db", "Database.example.com/shop/db;adopted;claims;inputs=x", ";;inputs=;other"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if release := ParseRelease(text); ParseRelease(release.String()) != release {
			t.Errorf("%+v is stored as %q, and read as %+v", release, release.String(), ParseRelease(release.String()))
		}
	})
}
