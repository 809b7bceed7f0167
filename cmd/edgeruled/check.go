package main

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/control"
	"github.com/edgerule/edgerule/internal/control/daemon"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/support/cli"
	"github.com/edgerule/edgerule/runtime/controller"
	"github.com/edgerule/edgerule/runtime/message"
)

func checkCommand() *cobra.Command {
	var duration time.Duration
	command := &cobra.Command{
		Use:   "check --config FILE",
		Short: "Validate a configuration, and show what it reads from the broker, devices and sources",
		Long: `Validate a configuration, and show what it reads from the broker, devices and sources.

It publishes only the file's keepalives, writes to no device, and leaves the state directory and a running controller alone.`,
		Example: `  edgeruled check --config /etc/edgerule/edgeruled.toml
  edgeruled check --config site.toml --listen 0`,
		Args: cobra.NoArgs,
	}
	prepare := deviceFlags(command)
	command.Flags().DurationVar(&duration, "listen", 15*time.Second, "how long to listen to the broker; 0 connects to nothing")
	command.RunE = func(c *cobra.Command, _ []string) error {
		if duration < 0 {
			return cli.WrongCall("--listen must not be negative")
		}
		d, err := prepare()
		if err != nil {
			return err
		}
		if err := d.Describe(c.OutOrStdout()); err != nil || duration == 0 {
			return err
		}
		if d.Config.Broker.URL != "" {
			c.PrintErrf("listening on %s for %v\n", mqtt.Broker(d.Config.Broker), duration)
		}
		return listen(c.Context(), d, controllerOptions(d), duration, c.OutOrStdout())
	}
	return command
}

// listen shows what a shadow controller with a temporary state directory makes of the broker's messages.
func listen(ctx context.Context, d *daemon.Daemon, options controller.Options, duration time.Duration, w io.Writer) error {
	dir, err := os.MkdirTemp("", "edgeruled-check-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	options.StateDir = dir
	options.Shadow = true
	options.Publisher = discard{}
	shadow, err := controller.New(options)
	if err != nil {
		return err
	}
	return d.Listen(ctx, (*control.Controller)(shadow), duration, w)
}

type discard struct{}

func (discard) Publish(message.Message) {}
