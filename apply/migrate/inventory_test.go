package migrate

import (
	"testing"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/apply/inventory"
)

func TestInventoryNotesWhatIsMissingAndStoresNoneOfIt(t *testing.T) {
	crd := api.RenderedResource{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}
	job := api.RenderedResource{APIVersion: "batch/v1", Kind: "Job"}
	gotemplate, chart := &api.Template{}, &api.Template{Spec: api.TemplateSpec{Helm: &api.Helm{}}}
	for name, c := range map[string]struct {
		stored     api.RenderedResource
		digest     string
		template   *api.Template
		state      inventory.State
		source     inventory.Source
		incomplete bool
	}{
		"the vendor's CRD":        {crd, "", chart, inventory.Inherited, inventory.MaybeChartCRDs, false},
		"a gotemplate's CRD":      {crd, "U.C.F", gotemplate, inventory.Current, inventory.NoSource, false},
		"a lost Template's CRD":   {crd, "U.C.F", nil, inventory.Current, inventory.MaybeChartCRDs, false},
		"a CRD of a known source": {crd, "...kt", chart, inventory.Planned, inventory.Templates, false},
		"a Job without a version": {job, "U.C.F", chart, inventory.Current, inventory.NoSource, true},
		"a Job with one":          {job, "U.C.F.jJ", chart, inventory.Current, inventory.NoSource, false},
	} {
		c.stored.Digest = c.digest
		got := Inventory([]api.RenderedResource{c.stored}, c.template)[0]
		if got.State() != c.state || got.Source != c.source || got.Incomplete != c.incomplete || got.Stored() != c.stored {
			t.Errorf("%s: got %+v, which is stored as %+v", name, got, got.Stored())
		}
	}
}
