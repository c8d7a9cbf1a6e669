package drawn

import "testing"

func TestOutputsAreRenewedAroundADrawnValue(t *testing.T) {
	for name, c := range map[string]struct{ first, second, live, output, want string }{
		"an address":           {"u:aaaa@10.0.0.2/db", "u:bbbb@10.0.0.2/db", "u:kept@10.0.0.1/db", "10.0.0.2", "u:kept@10.0.0.2/db"},
		"of another shape":     {"db-aaaa", "db-bbbb", "some-long-name-kept", "db", "db-kept"},
		"that was empty":       {"u:aaaa@host", "u:bbbb@host", "u:kept@", "host", "u:kept@host"},
		"that is empty":        {"u:aaaa@/db", "u:bbbb@/db", "u:kept@some.host/db", "", "u:kept@/db"},
		"between two":          {"aaaa new cccc", "bbbb new dddd", "kept old also", "new", "kept new also"},
		"a draw with signs":    {"p=a+/a host=new", "p=bbb! host=new", "p=k.p$ host=old", "new", "p=k.p$ host=new"},
		"no output in it":      {"aaaa", "bbbb", "kept", "a", "kept"},
		"a text of other form": {"u:aaaa@new", "u:bbbb@new", "something else", "new", "something else"},
	} {
		v := &value{first: c.first, second: c.second, live: c.live}
		if v.renewOutputs([]string{c.output}); v.live != c.want {
			t.Errorf("%s: got %q, want %q", name, v.live, c.want)
		}
	}
}
