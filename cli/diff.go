package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/admission"
	"github.com/templet-io/templet/cli/diff"
	"github.com/templet-io/templet/cli/display"
	"github.com/templet-io/templet/cli/live"
	"github.com/templet-io/templet/cli/manifestfiles"
	"github.com/templet-io/templet/internal/object"
)

const diffCommandName = "diff"

// errDiffers is no failure. It only sets the exit code.
var errDiffers = errors.New("something would change")

type diffCommand struct {
	clusterFlags
	crds       fs.FS
	paths      []string
	controller controllerFlags
	options    diff.Options
}

func newDiffCommand(crds fs.FS) *cobra.Command {
	d := &diffCommand{crds: crds}
	command := &cobra.Command{
		Use:   diffCommandName + " -f FILE",
		Short: "Show what applying Templates and instances would do to the cluster",
		Long: `Show what applying the Templates and instances in the input would do to every live
instance and its children. Instances that change alike are shown once, with the diff of one.
Other objects in the input are read in place of the live ones, as sources.

It writes nothing, and hides values from Secrets. As kubectl diff does, it exits with 0 if
nothing would change, 1 if something would, and 2 on an error.`,
		Example: `  # Before an edit of a Template
  templet diff -f template.yaml

  # Before an upgrade, with the new binary: what it would render differently
  kubectl get tpl -A -o yaml | templet diff -f -

  # The risks alone, for a check in CI
  templet diff -f deploy/ -o json | jq '.templates[].risks'`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return d.run(command) },
	}
	d.bind(command)
	d.controller.bind(command)
	flags := command.Flags()
	flags.StringArrayVarP(&d.paths, "filename", "f", nil, "a file, a folder, or - for standard input; may be repeated")
	bindPlainHTTP(command, &d.options.Charts.PlainHTTPRegistries)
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
	documents, objects, err := d.read(command, schemas, cluster)
	if err != nil {
		return err
	}
	aside := display.NewPrinter(command.ErrOrStderr())
	d.options.Progress = func(done, total int) { aside.Progress("Previewing instance", done, total) }
	resolved, notes := d.controller.resolve(command.Context(), cluster, command.Flags().Changed)
	d.options.Settings, d.options.ControllerNamespace = resolved, d.controller.namespace
	report, err := diff.Run(command.Context(), cluster, schemas, objects, d.options)
	if err != nil {
		return err
	}
	if err := checkUse(command.ErrOrStderr(), documents, objects, report); err != nil {
		return err
	}
	report.Notes = append(notes, report.Notes...)
	return d.print(report, display.NewPrinter(command.OutOrStdout()), aside)
}

// read returns the documents that count, and for each its object as the API server would store it.
func (d *diffCommand) read(
	command *cobra.Command, schemas *admission.Schemas, cluster *live.Cluster,
) (documents []*manifestfiles.Document, objects []*unstructured.Unstructured, err error) {
	all, problems := manifestfiles.Read(d.paths, command.InOrStdin())
	for _, document := range all {
		u := document.Object.DeepCopy()
		name := u.GetKind() + " " + u.GetName()
		u.SetNamespace(cmp.Or(u.GetNamespace(), cluster.Namespace))
		if resource, err := cluster.Resource(u.GroupVersionKind()); err == nil && !resource.Namespaced {
			u.SetNamespace("")
		}
		var refusals []admission.Refusal
		if u.GroupVersionKind().Group == api.Group {
			diff.KeepStoredHooks(command.Context(), cluster, u)
			u, refusals = schemas.Admit(command.Context(), u)
		} else if faults := admission.AdmitSource(u); len(faults) > 0 {
			// It may be encrypted, and reach the cluster in another form.
			problems = append(problems, document.At(faults[0].Field).Warnf("%s is ignored: %s", name, faults[0].Message))
			continue
		}
		problems = append(problems, refused(document, refusals)...)
		documents, objects = append(documents, document), append(objects, u)
	}
	return documents, objects, printProblems(command.ErrOrStderr(), problems)
}

func refused(document *manifestfiles.Document, refusals []admission.Refusal) (problems manifestfiles.Problems) {
	for _, refusal := range refusals {
		problems = append(problems, document.At(refusal.Field).Errorf("%s %s: %s", document.Object.GetKind(), document.Object.GetName(), refusal.Message))
	}
	return problems
}

// checkUse names the objects that had no part in a report. It fails if that is all of them, or if the server would refuse one.
func checkUse(out io.Writer, documents []*manifestfiles.Document, objects []*unstructured.Unstructured, report *diff.Report) error {
	var problems manifestfiles.Problems
	compared := false
	for i, u := range objects {
		id := object.RefTo(u).ID()
		problems = append(problems, refused(documents[i], report.Refusals[id])...)
		if id.Group == api.Group || report.Used[id] {
			compared = true
		} else if !id.Is("", "Namespace") {
			problems = append(problems, documents[i].At("").Warnf("%s %s is ignored: it is neither a Template nor an instance, and no instance that you can see reads it", id.Kind, id.Name))
		}
	}
	if err := printProblems(out, problems); err != nil || compared {
		return err
	}
	return errors.New("the input holds no Template, no instance and no source of one, so there is nothing to compare")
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
