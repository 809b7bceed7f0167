package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/support/cli"
)

func checkCommand() *cobra.Command {
	var listen time.Duration
	command := &cobra.Command{
		Use:   "check --config FILE",
		Short: "Validate a configuration, and show what it hears on the broker",
		Long: `Validate a configuration, and show what it hears on the broker.

It publishes only the file's keepalives, and leaves the state directory and a running controller alone.`,
		Example: `  edgeruled check --config /etc/edgerule/edgeruled.toml
  edgeruled check --config site.toml --listen 0`,
		Args: cobra.NoArgs,
	}
	prepare := deviceFlags(command)
	command.Flags().DurationVar(&listen, "listen", 15*time.Second, "how long to listen; 0 does not connect")
	command.RunE = func(c *cobra.Command, _ []string) error {
		if listen < 0 {
			return cli.WrongCall("--listen must not be negative")
		}
		d, err := prepare()
		if err != nil {
			return err
		}
		if err := d.Describe(c.OutOrStdout()); err != nil || listen == 0 {
			return err
		}
		c.PrintErrf("listening on %s for %v\n", d.Daemon.Broker, listen)
		return d.Listen(c.Context(), listen, c.OutOrStdout())
	}
	return command
}
