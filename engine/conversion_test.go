package engine

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/templet-io/templet/api"
)

func TestOnlyAnEditThawsAnInstanceThatTakesOver(t *testing.T) {
	const parameters = `sync: {mode: "off"}, parameters: [{name: size, type: number, formerNames: [tier]}, {name: hosts, type: array}]`
	applied, edited := compiledFrom(t, "gotemplate: one, "+parameters), compiledFrom(t, "gotemplate: two, "+parameters)
	for name, c := range map[string]struct {
		giver, heir, templateName string
		template                  *Template
		thaws                     bool
	}{
		"typed, and in another order":       {`{name: size, value: "2"}, {name: hosts, value: '["a", "b"]'}`, "{name: hosts, value: [a, b]}, {name: size, value: 2}", "", applied, false},
		"under the current name":            {`{name: tier, value: "2"}`, "{name: size, value: 2}", "", applied, false},
		"on an old revision":                {`{name: size, value: "2"}`, "{name: size, value: 2}", "", edited, false},
		"of another Template with its text": {"", "", "other", applied, false},
		"of one with another text":          {"", "", "other", edited, true},
		"with another value":                {`{name: size, value: "2"}`, "{name: size, value: 3}", "", applied, true},
		"with one value less":               {`{name: size, value: "2"}`, "", "", applied, true},
	} {
		giver, heir := instanceWith(t, api.GroupVersion, c.giver), instanceWith(t, "example.com/v1", c.heir)
		heir.Spec.TemplateRef.Name = c.templateName
		giver.Status = api.InstanceStatus{FirstAppliedAt: new(metav1.Now()), AppliedSpec: SpecOf(giver, applied).String()}
		if thaws := c.template.Thaws(c.template.Inherit(heir, giver)); thaws != c.thaws {
			t.Errorf("%s: thaws is %t", name, thaws)
		}
	}
}

func TestOnlyANewObjectOfAKindWaitsForAHandOver(t *testing.T) {
	for name, c := range map[string]struct {
		apiVersion string
		status     api.InstanceStatus
		waits      bool
	}{
		"a new one":             {"example.com/v1", api.InstanceStatus{}, true},
		"one that was applied":  {"example.com/v1", api.InstanceStatus{InputsDigest: "x"}, false},
		"or is being applied":   {"example.com/v1", api.InstanceStatus{RenderedResources: make([]api.RenderedResource, 1)}, false},
		"or a TemplateInstance": {api.GroupVersion, api.InstanceStatus{}, false},
	} {
		instance := instanceWith(t, c.apiVersion, "")
		instance.Annotations, instance.Status = map[string]string{api.AnnotationConvertFrom: "Cache.example.com"}, c.status
		if _, waits := ConvertsFrom(instance); waits != c.waits {
			t.Errorf("%s: waits is %t", name, waits)
		}
	}
}

func TestATemplateThatNamesTheGeneratedSecretDoesNotConvert(t *testing.T) {
	giver, heir := instanceWith(t, api.GroupVersion, ""), instanceWith(t, "example.com/v1", "")
	giver.Name, heir.Name = "shop", "shop"
	for members, refused := range map[string]bool{
		`gotemplate: "name: {{ .instance.name }}-login"`:                                false,
		`gotemplate: "name: {{ .instance.name }}-templet-generated"`:                    true,
		`gotemplate: text, parameters: [{name: secret, value: shop-templet-generated}]`: true,
	} {
		if err := compiledFrom(t, members).CheckSecretName(heir, giver); (err != nil) != refused {
			t.Errorf("%s: got %v", members, err)
		}
	}
}
