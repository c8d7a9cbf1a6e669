package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/templet-io/templet/internal/yamlvalue"
)

func newRenderCommand(crds fs.FS) *cobra.Command {
	in := &offlineInput{crds: crds}
	var outputs bool
	command := &cobra.Command{
		Use:   "render -f FILE",
		Short: "Print what each instance would apply, without a cluster",
		Long: `Print what each instance in the input would apply, as a YAML stream. An instance is
a TemplateInstance, or an object of the kind that a Template is served as.

The input also holds the Templates, and any objects that valueFrom reads.
Values from Secrets are masked unless --show-secrets is given. An object with a masked
or made-up value gets a label that an API server refuses, so that it replaces no real one.`,
		Example: `  # Render an instance of a Template
  templet render -f template.yaml -f instance.yaml

  # Render a folder, and the instances that its instances render
  templet render -f fleet/ --recursive --trusted-namespaces platform

  # Evaluate outputs against live objects
  kubectl get service,deployment -o yaml | templet render -f app/ -f - --outputs`,
		RunE: func(command *cobra.Command, _ []string) error { return renderInput(command, in, outputs) },
	}
	in.bind(command)
	in.bindShown(command)
	command.Flags().BoolVar(&outputs, "outputs", false, "print each instance's outputs instead, read from the live objects in the input")
	return command
}

func renderInput(command *cobra.Command, in *offlineInput, outputs bool) error {
	session, problems, err := in.open(command)
	if err != nil {
		return err
	}
	defer session.Close()
	if problems.Errors() > 0 {
		return printProblems(command.ErrOrStderr(), problems)
	}
	evaluate := session.Render
	if outputs {
		evaluate = session.Outputs
	}
	objects, problems := evaluate(command.Context())
	if err := printObjects(command.OutOrStdout(), objects); err != nil {
		return err
	}
	if err := printProblems(command.ErrOrStderr(), problems); err != nil {
		return err
	}
	if _, instances := session.Count(); len(instances) == 0 {
		return errors.New("the input holds no TemplateInstance, so there is nothing to render; " + kindNeedsTemplate)
	}
	return nil
}

func printObjects(out io.Writer, objects []*unstructured.Unstructured) error {
	buffered := bufio.NewWriter(out)
	for _, u := range objects {
		text, err := yamlvalue.Marshal(u.Object)
		if err != nil {
			return err
		}
		fmt.Fprint(buffered, "---\n", text)
	}
	return buffered.Flush()
}
