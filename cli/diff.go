package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/cli/diff"
	"github.com/templet-io/templet/cli/display"
	"github.com/templet-io/templet/cli/manifestfiles"
)

const diffCommandName = "diff"

// errDiffers is no failure. It only sets the exit code.
var errDiffers = errors.New("something would change")

type diffCommand struct {
	clusterFlags
	crds    fs.FS
	paths   []string
	options diff.Options
}

func newDiffCommand(crds fs.FS) *cobra.Command {
	d := &diffCommand{crds: crds}
	command := &cobra.Command{
		Use:   diffCommandName + " -f FILE",
		Short: "Show what applying Templates and instances would do to the cluster",
		Long: `Show what applying the Templates and instances in the input would do to every live
instance and its children. Instances that change alike are shown once, with the diff of one.

It writes nothing, and hides values from Secrets. As kubectl diff does, it exits with 0 if
nothing would change, 1 if something would, and 2 on an error.`,
		Example: `  # Before an edit of a Template
  templet diff -f template.yaml

  # The risks alone, for a check in CI
  templet diff -f deploy/ -o json | jq '.templates[].risks'`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return d.run(command) },
	}
	d.bind(command)
	flags := command.Flags()
	flags.StringArrayVarP(&d.paths, "filename", "f", nil, "a file, a folder, or - for standard input; may be repeated")
	flags.StringSliceVar(&d.options.TrustedNamespaces, "trusted-namespaces", []string{"*"}, "the controller's flag, to see the failures that only tenants meet")
	flags.StringSliceVar(&d.options.Charts.PlainHTTPRegistries, "plain-http-registries", nil, "OCI hosts, as HOST or HOST:PORT, that are reached without TLS")
	return command
}

func (d *diffCommand) run(command *cobra.Command) error {
	if len(d.paths) == 0 {
		return errors.New("no input: name a file, a folder or - with -f")
	}
	cluster, err := d.connect()
	if err != nil {
		return err
	}
	schemas, err := admission.Load(d.crds)
	if err != nil {
		return err
	}
	objects, err := d.read(command, schemas, cluster.Namespace)
	if err != nil {
		return err
	}
	aside := display.NewPrinter(command.ErrOrStderr())
	d.options.Progress = func(done, total int) { aside.Progress("Previewing instance", done, total) }
	report, err := diff.Run(command.Context(), cluster, schemas, objects, d.options)
	if err != nil {
		return err
	}
	return d.print(report, display.NewPrinter(command.OutOrStdout()), aside)
}

// read returns the input's Templates and instances as the API server would store them, and its Namespaces.
func (d *diffCommand) read(command *cobra.Command, schemas *admission.Schemas, namespace string) (objects []*unstructured.Unstructured, err error) {
	documents, problems := manifestfiles.Read(d.paths, command.InOrStdin())
	ours := 0
	for _, document := range documents {
		u := document.Object.DeepCopy()
		if u.GetKind() == "Namespace" && u.GetAPIVersion() == "v1" {
			objects = append(objects, u)
			continue
		}
		if u.GroupVersionKind().Group != api.Group {
			problems = append(problems, document.At("").Warnf("%s %s is ignored: it is neither a Template nor an instance", u.GetKind(), u.GetName()))
			continue
		}
		u.SetNamespace(cmp.Or(u.GetNamespace(), namespace))
		admitted, refusals := schemas.Admit(command.Context(), u)
		for _, refusal := range refusals {
			problems = append(problems, document.At(refusal.Field).Errorf("%s %s: %s", u.GetKind(), u.GetName(), refusal.Message))
		}
		objects, ours = append(objects, admitted), ours+1
	}
	if err = printProblems(command.ErrOrStderr(), problems); err == nil && ours == 0 {
		err = errors.New("the input holds no Template and no TemplateInstance, so there is nothing to compare")
	}
	return objects, err
}

func (d *diffCommand) print(report *diff.Report, out, aside *display.Printer) error {
	if !d.wantsJSON() {
		report.Print(out)
	} else if err := out.JSON(report); err != nil {
		return err
	}
	for _, note := range report.Notes {
		aside.Line(display.Yellow.Of("note: "), display.Plain.Of(note))
	}
	switch {
	case len(report.Unreadable) > 0:
		return fmt.Errorf("%s could not be previewed with your rights, such as %s", display.Count(len(report.Unreadable), "instance"), report.Unreadable[0])
	case report.Differs():
		return errDiffers
	}
	return nil
}
