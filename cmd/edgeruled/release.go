package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/control/daemon"
	"github.com/edgerule/edgerule/internal/support/cli"
)

func releaseCommand() *cobra.Command {
	var path, dir string
	command := &cobra.Command{
		Use:   "release (--config FILE | --state-dir DIR)",
		Short: "Hand back the Modbus devices that a crashed controller left under its command",
		Long: `Hand back the Modbus devices that a crashed controller left under its command.

The systemd unit runs it after every exit. After a clean stop it has nothing to do, and connects to nothing.`,
		Example: "  edgeruled release --config /etc/edgerule/edgeruled.toml",
		Args:    cobra.NoArgs,
	}
	command.Flags().StringVar(&path, "config", "", "the device's TOML `file`, of which only state_dir is read")
	stateDirFlag(command, &dir)
	command.RunE = func(c *cobra.Command, _ []string) (err error) {
		if dir == "" && path == "" {
			return cli.WrongCall("give --config or --state-dir")
		}
		if dir == "" {
			dir, err = daemon.ReadStateDir(path)
			if err != nil {
				return err
			}
		}
		released, err := daemon.Release(dir)
		for _, name := range released {
			fmt.Fprintln(c.OutOrStdout(), "released", name)
		}
		if err == nil && len(released) == 0 {
			fmt.Fprintf(c.OutOrStdout(), "%s lists no device to release\n", dir)
		}
		return err
	}
	return command
}
