package faults

import (
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/e2e/internal/cluster"
)

const (
	offerings     = "offerings"
	offeringGroup = "offerings.example.com"
	shed, barn    = "Shed", "Barn"
	// conversionsPerLife is how often an instance is converted before a new TemplateInstance takes its place.
	conversionsPerLife = 3
)

var offeredKinds = []string{api.KindInstance, shed, barn}

// offering models served kinds and conversions. Three Templates render the same
// objects, with two passwords and a Job that its TTL removes, and one instance moves between them.
type offering struct {
	*run
	// heir is set while a conversion is half done: the heir is there and waits, or the owner has left.
	owner, heir  id
	ownerHasLeft bool
	conversions  int

	edition, state int
	jobFinished    bool
	// hasSpare is set while the Templates have one more parameter, and so their CRDs one more field.
	hasSpare bool
}

func offeringTemplate(kind string) id { return id{api.KindTemplate, offerings, strings.ToLower(kind)} }

func newOffering(r *run) *offering {
	o := &offering{run: r}
	o.putTemplates()
	o.begin()
	return o
}

func (o *offering) putTemplates() {
	const name = "{{ .instance.name }}"
	spec := api.TemplateSpec{
		Sync: api.Sync{Mode: api.SyncRevert}, Health: healthOfWidgets("true", ""),
		Parameters: []api.ParameterDefinition{{Name: "edition", Required: true}, {Name: "password", Generate: &api.Generate{Length: valueLength}}},
		GoTemplate: document(widget, name, "spec: {role: offering}") + document(job, name, jobSpec("only", "ttlSecondsAfterFinished: 0")) +
			document(secret, name, "stringData: {edition: {{ quote .parameters.edition }}, password: {{ quote .parameters.password }}, password2: "+drawnPassword+" }"),
		Outputs: []api.Output{{
			Name: "widget", From: &api.OutputFrom{APIVersion: "example.com/v1", Kind: widget, Name: "{.instance.name}"},
			Fields: []api.OutputField{{Name: "state", JSONPath: "{.status.state}", Default: new("0")}},
		}},
	}
	if o.hasSpare {
		spec.Parameters = append(spec.Parameters, api.ParameterDefinition{Name: "spare"})
	}
	for _, kind := range offeredKinds {
		if kind != api.KindInstance {
			spec.API = &api.API{Group: offeringGroup, Kind: kind}
		}
		o.put(offeringTemplate(kind), fields{"spec": spec})
	}
}

func (o *offering) begin() {
	*o = offering{run: o.run, hasSpare: o.hasSpare, owner: id{api.KindInstance, offerings, fmt.Sprint("order", o.serial())}}
	o.changeEdition()
}

func (o *offering) changeEdition() {
	o.edition = o.serial()
	o.put(o.owner, o.manifest(o.owner.kind))
}

func (o *offering) manifest(kind string) fields {
	parameters := fields{"edition": strconv.Itoa(o.edition)}
	if kind == api.KindInstance {
		return instanceOf(offeringTemplate(kind), parameters)
	}
	return fields{"spec": parameters}
}

func (o *offering) object(kind string) id { return id{kind, offerings, o.owner.name} }

func (o *offering) objects() []id {
	if o.jobFinished {
		return []id{o.object(widget), o.object(secret)}
	}
	return []id{o.object(widget), o.object(secret), o.object(job)}
}

func (o *offering) move() {
	switch choice := o.random.IntN(8); {
	case !o.jobFinished:
		o.moved(o.owner, "the Job finishes")
		o.jobFinished = true
		o.allowDeletionOf(o.object(job))
		o.finish(o.object(job))
	case o.heir != id{}:
		o.moved(o.owner, "complete a conversion")
		o.completeConversion()
	case choice == 0:
		o.moved(o.owner, "change a parameter, and an output")
		o.changeEdition()
		o.state = o.serial()
		o.patch(o.object(widget), fields{"status": fields{"state": strconv.Itoa(o.state)}}, "status")
	case choice == 1:
		o.moved(o.owner, "delete the Secret")
		o.remove(o.object(secret))
	case choice <= 3:
		o.moved(o.owner, "add a field to the kinds, or drop it")
		o.hasSpare = !o.hasSpare
		o.putTemplates()
	case o.conversions == conversionsPerLife:
		o.moved(o.owner, "replace the instance")
		o.allowDeletionOf(o.objects()...)
		o.remove(o.owner)
		o.begin()
	default:
		o.convert()
	}
}

// convert makes the writes of `templet convert`, in any order that GitOps may give them. The command itself would wait for the controller.
func (o *offering) convert() {
	o.conversions++
	o.heir = o.object(pick(o.run, without([]string{shed, barn}, o.owner.kind)))
	o.annotate(o.owner, api.AnnotationConvertTo, o.heir.qualifiedKind())
	if o.ownerHasLeft = o.coin(); o.ownerHasLeft {
		o.moved(o.owner, "convert, beginning with the delete")
		o.remove(o.owner)
	} else {
		o.moved(o.owner, "convert, beginning with the create")
		o.createHeir()
	}
	if o.coin() {
		o.completeConversion()
	}
}

func (o *offering) createHeir() {
	body := o.manifest(o.heir.kind)
	body["metadata"] = fields{"annotations": fields{api.AnnotationConvertFrom: o.owner.qualifiedKind()}}
	o.put(o.heir, body)
}

func (o *offering) completeConversion() {
	if o.ownerHasLeft {
		o.createHeir()
	} else {
		o.remove(o.owner)
	}
	o.owner, o.heir, o.ownerHasLeft = o.heir, id{}, false
}

func (o *offering) check(a *audit) {
	for _, kind := range offeredKinds {
		if t := a.expectTemplate(offeringTemplate(kind)); t != nil && !meta.IsStatusConditionTrue(t.Status.Conditions, api.ConditionReady) {
			a.report(offeringTemplate(kind), "is not Ready: %+v", t.Status.Conditions)
		}
		if kind != api.KindInstance {
			o.checkFields(a, id{kind: crd, name: resourceOf(kind).GroupResource().String()})
		}
		switch at := o.object(kind); {
		case at == o.owner && !o.ownerHasLeft:
			o.checkOwner(a)
		case at == o.heir && !o.ownerHasLeft:
			a.expectReason(at, api.ReasonReadyToTakeOver)
		case a.find(at) != nil:
			a.report(at, "should be gone")
		}
	}
	if o.ownerHasLeft {
		a.allowRecordOf(o.owner)
		a.expectValuesOf(o.owner)
		for _, at := range o.objects() {
			a.expect(at)
		}
	}
}

func (o *offering) checkFields(a *audit, definition id) {
	if live := a.expect(definition); live != nil {
		if spare, _ := cluster.Field(live, ".spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.spare"); (spare != "") != o.hasSpare {
			a.report(definition, "has the spare field %q; want one: %t", spare, o.hasSpare)
		}
	}
}

func (o *offering) checkOwner(a *audit) {
	if a.expectInstance(o.owner, api.PhaseReady) == nil {
		return
	}
	for _, at := range o.objects() {
		a.expectMarks(at, o.owner)
	}
	a.expectValuesOf(o.owner)
	a.expectChild(o.object(secret), o.owner, map[string]string{"edition": strconv.Itoa(o.edition), "password": somePassword, "password2": somePassword})
	output := ".status.state"
	if o.owner.kind == api.KindInstance {
		output = ".status.outputs.state." + o.owner.name
	}
	if got, _ := cluster.Field(a.get(o.owner), output); got != strconv.Itoa(o.state) {
		a.report(o.owner, "has the output %q, want %d", got, o.state)
	}
}

func (o *offering) agree(a *audit) { a.protect(o.objects()...) }

// judge leaves the passwords and the Job to the history.
func (*offering) judge(write) error { return nil }

func (o *offering) end() {
	if (o.heir != id{}) {
		// An instance that has handed over leaves its objects for good, unless its heir takes them.
		o.completeConversion()
		_, err := o.Admin.Kubectl("wait", "--for=condition=Ready", "--timeout="+patience.String(), "--namespace="+offerings, o.owner.qualifiedKind()+"/"+o.owner.name)
		o.must(err)
	}
	o.remove(o.owner)
	for _, kind := range offeredKinds {
		o.remove(offeringTemplate(kind))
	}
}
