package cli

import (
	"flag"
	"testing"
)

func TestVerbosityThatWouldLogSecretsIsRefused(t *testing.T) {
	for _, c := range []struct {
		v, vmodule string
		refused    bool
	}{{"7", "", false}, {"8", "", true}, {"0", "status=4,request=10", true}, {"0", "v9=2,b=7", false}} {
		logging := flag.NewFlagSet("", flag.ContinueOnError)
		logging.String("v", c.v, "")
		logging.String("vmodule", c.vmodule, "")
		if err := checkVerbosity(logging); (err != nil) != c.refused {
			t.Errorf("-v=%s -vmodule=%s gives %v", c.v, c.vmodule, err)
		}
	}
}
