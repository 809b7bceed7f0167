package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/fleet/remote"
	"github.com/edgerule/edgerule/internal/link/brokerflag"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/rule/signed"
	"github.com/edgerule/edgerule/internal/support/cli"
)

// target is the controller that a command talks to.
type target struct {
	broker mqtt.Broker
	id     string
}

func (t *target) flags(command *cobra.Command) {
	brokerflag.AddID(command.Flags(), &t.id)
	brokerflag.Add(command.Flags(), &t.broker)
	cli.Require(command, "broker", "id")
}

func (t *target) push(c *cobra.Command, file []byte) error {
	result, err := remote.Push(c.Context(), t.broker, t.id, file)
	switch {
	case err != nil:
		return err
	case !result.Accepted():
		return fmt.Errorf("%s: %s", t.id, remote.Describe(result))
	}
	fmt.Fprintf(c.OutOrStdout(), "%s: %s\n", t.id, remote.Describe(result))
	return nil
}

func pushCommand() *cobra.Command {
	var to target
	command := &cobra.Command{
		Use:     "push SIGNED --broker URL --id ID",
		Short:   "Send a signed model to a controller, and report whether it was installed",
		Long:    "Send a controller a file from edgerule sign. The exit status is 0 if the controller runs that model afterwards.",
		Example: "  edgerule push battery.edgerule.signed --broker mqtt://localhost --id site1",
		Args:    cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			source, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer source.Close()
			// One byte too many is enough for the controller to refuse it.
			file, err := io.ReadAll(io.LimitReader(source, signed.MaxHeaderBytes+signed.MaxModelBytes+1))
			if err != nil {
				return err
			}
			if !signed.Is(file) { // it could be a private key, which must not be sent
				return fmt.Errorf("%s: %w", args[0], signed.ErrUnsigned)
			}
			return to.push(c, file)
		},
	}
	to.flags(command)
	return command
}

func rollbackCommand() *cobra.Command {
	var (
		to      target
		keyPath string
	)
	command := &cobra.Command{
		Use:     "rollback --signing-key KEY --broker URL --id ID",
		Short:   "Make a controller go back to the model before its last update",
		Example: "  edgerule rollback --signing-key signing.key --broker mqtt://localhost --id site1",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			file, err := sign(keyPath, signed.Order{Sites: []string{to.id}, Rollback: true}, nil)
			if err != nil {
				return err
			}
			return to.push(c, file)
		},
	}
	signingKeyFlag(command, &keyPath)
	to.flags(command)
	cli.Require(command, "signing-key")
	return command
}
