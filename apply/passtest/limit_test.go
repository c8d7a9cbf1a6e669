package passtest

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/internal/object"
)

// keeps renders one ConfigMap for each letter.
func keeps(letters string) func(*instance) {
	var objects []object.Rendered
	for letter := range strings.SplitSeq(letters, "") {
		objects = append(objects, one(configMap(letter))...)
	}
	return renders(objects)
}

func limit(text string) func(*instance) {
	return func(in *instance) { in.pruneLimit = new(intstr.Parse(text)) }
}

func limited(to, letters string) func(*instance) {
	return all(limit(to), keeps(letters), (*instance).settle)
}

func approves(in *instance) {
	in.Annotations = map[string]string{api.AnnotationApprove: in.Status.HeldPrune.ID}
}

func TestThePruneLimit(t *testing.T) {
	checkStories(t, map[string]story{
		"holds a list that comes back empty, while applies go on": {
			{all(limited("2", "abc"), keeps("z")), "create z; held a, b, c"},
			{loses(configMap("z")), "create z; held a, b, c"},
			{keeps("abc"), "update a, update b, update c, delete z"},
		},
		"lets exactly the approved objects go": {
			{all(limited("1", "abcdef"), keeps("abcd")), "held e, f"},
			{all(approves, keeps("abc")), "held d, e, f"},
			{approves, "delete d, delete e, delete f"},
			{keeps("abcdef"), "create d, create e, create f"},
			{keeps("abc"), "held d, e, f"},
		},
		"adds up over ten minutes": {
			{all(limited("30%", "abcdefghij"), keeps("abcdefgh")), "delete i, delete j"},
			{keeps("abcdefg"), "delete h"},
			{all(restarts, keeps("abcdef")), "held g"},
			{keeps("abcdefg"), "update g"},
			{all(waits(11*time.Minute), keeps("abcdef")), "delete g"},
		},
		"does not end with time alone": {
			{all(limited("1", "abc"), keeps("ab")), "delete c"},
			{keeps("a"), "held b"},
			{waits(time.Hour), "held b"},
		},
		"takes a percentage of what there was before": {
			{all(limited("60%", "ab"), keeps("cdef")), "create c, create d, create e, create f; held a, b"},
			{loses(configMap("c")), "create c; held a, b"},
		},
		"can be raised, and does not cover a deletion or a release": {
			{all(limited("0", "abc"), edits(configMap("c"), policy(api.PolicyOrphan)), keeps("ab")), "release c"},
			{keeps("a"), "held b"},
			{limit("1"), "delete b"},
			{deletes, "delete a; gone"},
		},
		"goes on with an approval that was carried out in part": {
			{all(limited("0", "abc"), keeps("")), "held a, b, c"},
			{all(approves, refuses(remove, configMap("b"))), "delete a, delete c; DisposalFailed b"},
			{all(restarts, heals), "delete b"},
		},
		"covers a Namespace": {
			{all(limit("0"), installed(plain(namespace), renders())), "held shop"},
			{approves, "delete shop"},
		},
	})
}
