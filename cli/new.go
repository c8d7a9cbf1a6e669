package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/cli/manifestfiles"
	"github.com/templet-io/templet/cli/offline"
	"github.com/templet-io/templet/cli/scaffold"
	"github.com/templet-io/templet/engine"
	"github.com/templet-io/templet/internal/external"
	"github.com/templet-io/templet/internal/object"
	"github.com/templet-io/templet/render"
	"github.com/templet-io/templet/render/charts"
	"github.com/templet-io/templet/render/helm"
	"github.com/templet-io/templet/render/pool"
)

// newOptions is what the flags of new ask for.
type newOptions struct {
	crds             fs.FS
	chart            api.ChartRepository
	api              api.API
	expose           []string
	targetNamespaces []string
	secretFile       string
	options          offline.Options
}

func newNewCommand(crds fs.FS) *cobra.Command {
	o := &newOptions{crds: crds}
	command := &cobra.Command{
		Use:   "new --chart URL --name NAME --version VERSION --group GROUP --kind KIND --expose PATH,...",
		Short: "Print a Template that offers a Helm chart as a kind",
		Long: `Pull a chart, and print a Template that serves it as a kind of your own. Each
exposed value becomes a field, with the type, default and description that the
chart's values and schema give. An object that sets nothing gets the chart's defaults.

What was guessed, and what the controller must be granted, goes to standard error.`,
		Example: `  # Offer a chart as the kind Database, which two teams may order
  templet new --chart oci://charts.example.com/stable --name postgresql --version 17.1.0 \
    --group platform.example.com --kind Database --target-namespaces shop,blog \
    --expose auth.database,auth.password,storage=primary.persistence.size > database.yaml`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(command *cobra.Command, _ []string) error { return o.print(command) },
	}
	flags := command.Flags()
	flags.StringVar(&o.chart.URL, "chart", "", "the chart's repository (http:// or https://), or the OCI path above the chart (oci://)")
	flags.StringVar(&o.chart.Name, "name", "", "the chart's name")
	flags.StringVar(&o.chart.Version, "version", "", "the chart's exact version")
	flags.StringVar(&o.api.Group, "group", "", "the kind's API group, such as platform.example.com")
	flags.StringVar(&o.api.Kind, "kind", "", "the kind, such as Database")
	flags.StringSliceVar(&o.expose, "expose", nil, "the values that an object may set, each as PATH or FIELD=PATH")
	flags.StringVarP(&o.options.Namespace, "namespace", "n", "", "the Template's namespace (default: wherever it is applied)")
	flags.StringSliceVar(&o.targetNamespaces, "target-namespaces", nil, `the namespaces that may order the kind; "*" is all (default: the Template's own)`)
	flags.StringVarP(&o.secretFile, "filename", "f", "", "a file, or - for standard input, with the Secret that opens a private repository")
	bindChartFlags(command, &o.options)
	for _, name := range []string{"chart", "name", "version", "group", "kind"} {
		// This fails only for a flag that does not exist.
		_ = command.MarkFlagRequired(name)
	}
	return command
}

func (o *newOptions) print(command *cobra.Command) error {
	ctx := command.Context()
	secret, err := o.readSecret(command)
	if err != nil {
		return err
	}
	base := o.base(secret)
	if err := o.check(ctx, base); err != nil {
		return err
	}
	drafted, err := o.draft(ctx, base, chartSource{Memo: charts.NewMemo(o.options.Charts), options: o.options, secret: secret})
	if err != nil {
		return err
	}
	text, err := scaffold.Print(drafted.Template)
	if err != nil {
		return err
	}
	if _, err := command.OutOrStdout().Write(text); err != nil {
		return err
	}
	for _, note := range drafted.Notes {
		fmt.Fprintln(command.ErrOrStderr(), "note:", note)
	}
	return nil
}

// readSecret returns nil for a repository that needs none.
func (o *newOptions) readSecret(command *cobra.Command) (*unstructured.Unstructured, error) {
	if o.secretFile == "" {
		return nil, nil
	}
	documents, problems := manifestfiles.Read([]string{o.secretFile}, command.InOrStdin())
	var secrets []*unstructured.Unstructured
	for _, document := range documents {
		if object.RefTo(document.Object).ID().Is("", "Secret") {
			secrets = append(secrets, document.Object)
			for _, refusal := range admission.AdmitSource(document.Object) {
				problems = append(problems, document.At(refusal.Field).Errorf("%s", refusal.Message))
			}
		}
	}
	if err := printProblems(command.ErrOrStderr(), problems); err != nil {
		return nil, err
	}
	if len(secrets) != 1 {
		return nil, fmt.Errorf("-f %s must hold one Secret, and holds %d", o.secretFile, len(secrets))
	}
	return secrets[0], nil
}

func (o *newOptions) base(secret *unstructured.Unstructured) *api.Template {
	template := &api.Template{
		TypeMeta:   metav1.TypeMeta{APIVersion: api.GroupVersion, Kind: api.KindTemplate},
		ObjectMeta: metav1.ObjectMeta{Name: strings.ToLower(o.api.Kind), Namespace: o.options.Namespace},
		Spec:       api.TemplateSpec{API: &o.api, Helm: &api.Helm{Chart: api.HelmChart{Repository: o.chart}, Version: "v3", Hooks: api.HooksRun}},
	}
	if secret != nil {
		template.Namespace = cmp.Or(template.Namespace, secret.GetNamespace())
		template.Spec.Helm.Chart.Repository.Auth = &api.ChartAuth{SecretRef: &api.LocalReference{Name: secret.GetName()}}
	}
	if len(o.targetNamespaces) > 0 {
		template.Spec.TargetNamespaces = &api.TargetNamespaces{Explicit: &api.ExplicitNamespaces{Allow: &api.NamespaceList{Literal: o.targetNamespaces}}}
	}
	return template
}

// check finds the mistakes in the flags, before anything is pulled.
func (o *newOptions) check(ctx context.Context, base *api.Template) error {
	if location, err := url.Parse(o.chart.URL); err == nil && location.User != nil {
		return errors.New("--chart has credentials, which every reader of the Template would see: put them in a Secret, and pass that with -f")
	}
	for _, name := range o.targetNamespaces {
		if faults := validation.IsDNS1123Label(name); len(faults) > 0 && name != "*" {
			return fmt.Errorf("--target-namespaces %q: %s", name, strings.Join(faults, "; "))
		}
	}
	applied := o.options
	applied.Namespace = cmp.Or(base.Namespace, metav1.NamespaceDefault)
	if err := cmp.Or(checkOptions(applied), scaffold.Check(base)); err != nil {
		return err
	}
	schemas, err := admission.Load(o.crds)
	if err != nil {
		return err
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(base)
	if err != nil {
		return err
	}
	sent := &unstructured.Unstructured{Object: content}
	sent.SetNamespace(applied.Namespace)
	if _, refusals := schemas.Admit(ctx, sent); len(refusals) > 0 {
		return fmt.Errorf("the Template would be refused: %s", refusals[0].Message)
	}
	return nil
}

func (o *newOptions) draft(ctx context.Context, base *api.Template, source chartSource) (scaffold.Result, error) {
	archive, err := engine.Compile(base).PullChart(ctx, source)
	if err != nil {
		return scaffold.Result{}, err
	}
	contents, err := helm.ReadContents(archive, func(location string) ([]byte, error) {
		return source.Fetch(ctx, charts.Source{URL: location}, charts.Credentials{})
	})
	if err != nil {
		return scaffold.Result{}, fmt.Errorf("chart %s %s: %w", o.chart.Name, o.chart.Version, err)
	}
	processes := pool.New(1)
	defer processes.Close()
	return scaffold.New(scaffold.Request{Base: base, Contents: contents, Expose: o.expose, Render: func(inputs *engine.Inputs) (render.Result, error) {
		rendering, err := inputs.Prepare(ctx, source)
		if err != nil {
			return render.Result{}, err
		}
		return rendering.Run(ctx, processes)
	}})
}

// chartSource is the engine.Source of a Template's dry run, with one Secret for a cluster.
type chartSource struct {
	*charts.Memo
	options offline.Options
	secret  *unstructured.Unstructured
}

func (s chartSource) Secret(context.Context, object.Ref) (map[string]any, error) {
	return s.secret.Object, nil
}

func (s chartSource) Capabilities() (external.Capabilities, error) {
	return s.options.Capabilities(), nil
}

func (chartSource) Objects() engine.Objects { return nil }
