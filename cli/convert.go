package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/templet-io/templet/api"
	"github.com/templet-io/templet/cli/convert"
	"github.com/templet-io/templet/cli/diff"
	"github.com/templet-io/templet/cli/display"
	"github.com/templet-io/templet/engine"
)

type convertCommand struct {
	clusterFlags
	controller controllerFlags
	options    diff.Options
	to         string
	gitOps     bool
	timeout    time.Duration
}

func newConvertCommand() *cobra.Command {
	c := &convertCommand{}
	command := &cobra.Command{
		Use:   "convert KIND/NAME --to KIND",
		Short: "Move an instance to a kind, with its objects and its passwords",
		Long: `Replace an instance with an object of another kind, which goes on where it was.
No object is recreated, no password changes, and no Job or hook runs again. If one would, nothing is changed.
That takes the rights to get, edit and delete the old object, and to get and create the new one.
If the command is interrupted, run it again.`,
		Example: `  templet convert tpli/shop --to database
  templet convert tpli/shop --to database --gitops > shop.yaml`,
		Args: cobra.RangeArgs(1, 2),
		RunE: c.run,
	}
	c.bind(command)
	c.controller.bind(command)
	flags := command.Flags()
	flags.StringVar(&c.to, "to", "", "the kind to convert to, by any name that kubectl knows")
	flags.BoolVar(&c.gitOps, "gitops", false, "change nothing, and print the objects to commit, with the order to do that in")
	flags.DurationVar(&c.timeout, "timeout", 2*time.Minute, "how long to wait for each answer of the controller")
	bindPlainHTTP(command, &c.options.Charts.PlainHTTPRegistries)
	return command
}

func (c *convertCommand) run(command *cobra.Command, args []string) error {
	switch {
	case c.to == "":
		return errors.New("name the kind to convert to with --to")
	case c.gitOps && c.wantsJSON():
		return errors.New("--gitops prints YAML, whose comments say what to commit when, so leave out --output")
	}
	cluster, ref, err := c.connectTo(args)
	if err != nil {
		return err
	}
	// What has to be assumed of the controller is the same for both sides.
	c.options.Settings, _ = c.controller.resolve(command.Context(), cluster, command.Flags().Changed)
	c.options.ControllerNamespace = c.controller.namespace
	conversion, err := convert.Begin(command.Context(), cluster, ref, c.to, c.options)
	if err == nil && c.gitOps {
		err = printConversion(command, conversion)
	} else if err == nil {
		err = c.move(command, conversion)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", ref, err)
	}
	return nil
}

func printConversion(command *cobra.Command, conversion *convert.Conversion) error {
	err := conversion.PrintFiles(command.Context(), command.OutOrStdout())
	for _, note := range conversion.Notes {
		display.NewPrinter(command.ErrOrStderr()).Line(display.Yellow.Of("note: "), display.Plain.Of(note))
	}
	return err
}

func (c *convertCommand) move(command *cobra.Command, conversion *convert.Conversion) error {
	out, aside := display.NewPrinter(command.OutOrStdout()), display.NewPrinter(command.ErrOrStderr())
	heir, err := conversion.Move(command.Context(), c.timeout, func(step string) { aside.Line(display.Plain.Of(step)) })
	if err != nil {
		return err
	}
	if c.wantsJSON() {
		return out.JSON(map[string]string{"apiVersion": heir.APIVersion, "kind": heir.Kind, "namespace": heir.Namespace, "name": heir.Name, "phase": heir.Status.Phase})
	}
	out.Line(display.Green.Sprintf("Converted %s to %s.", conversion.From, conversion.To))
	if len(heir.Status.Generated) > 0 {
		out.Line(display.Plain.Sprintf("Its generated values are now in %s.", engine.GeneratedSecret(heir)))
	}
	if failure := engine.FailureOf(heir); failure != nil {
		out.Line(display.Yellow.Sprintf("%s is False (%s): %s", failure.Type, failure.Reason, failure.Message))
	} else if heir.Status.Phase == api.PhaseProgressing {
		out.Line(display.Plain.Of(`It is progressing; "templet status" says what it waits for.`))
	}
	return nil
}
