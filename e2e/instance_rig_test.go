package e2e

import (
	"errors"
	"fmt"
	"strings"

	"github.com/templet-io/templet/api"
)

// Most tests have one Template, "t", and one instance of it, "i". The helpers here take those names for granted.

const (
	theTemplate = api.KindTemplate + " t"
	theInstance = api.KindInstance + " i"
)

// begin is installWith for an instance that will not be Ready at once.
func (s scenario) begin(spec, text string) {
	s.Helper()
	s.template("t", spec, text)
	s.instance("i", "t", "")
}

// install makes "i" a Ready instance of the text, in revert mode.
func (s scenario) install(text string) {
	s.Helper()
	s.installWith(revert, text)
}

// installWith is install for a Template with any spec.
func (s scenario) installWith(spec, text string) {
	s.Helper()
	s.begin(spec, text)
	s.ready("i")
}

// edit changes the Template "t", and waits until the instance "i" has seen that.
func (s scenario) edit(spec, text string) {
	s.Helper()
	s.template("t", spec, text)
	s.field(api.KindInstance+" i", ".status.resolvedTemplateRef.generation", s.value(api.KindTemplate+" t", ".metadata.generation"))
}

// fieldValues holds values by JSONPath. An absent field is "".
type fieldValues map[string]string

// settlesAt waits for the values, and checks that they hold once the instance "i" is ready and at rest.
func (s scenario) settlesAt(object string, want fieldValues) {
	s.Helper()
	holds := func() (err error) {
		for path, value := range want {
			err = errors.Join(err, s.has(object, path, value)())
		}
		return err
	}
	s.eventually(holds)
	s.ready("i")
	s.quiet()
	s.must(holds())
}

// inProgress waits until the instance "i" says that it is waiting for an object.
func (s scenario) inProgress(object string) {
	s.Helper()
	s.expect("i", "Applied=Unknown/Progressing", object)
	s.expect("i", "Ready=Unknown/Progressing", object)
	s.field(api.KindInstance+" i", ".status.phase", "Progressing")
}

// staysAt checks that a condition of the instance "i" still holds once the controller is at rest.
func (s scenario) staysAt(condition string, parts ...string) {
	s.Helper()
	s.expect("i", condition, parts...)
	s.quiet()
	kind, want, _ := strings.Cut(condition, "=")
	path := fmt.Sprintf(".status.conditions[?(@.type==%q)]", kind)
	same(s, want, s.value("TemplateInstance i", path+".status")+"/"+s.value("TemplateInstance i", path+".reason"))
}
