package main

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/fleet"
	"github.com/edgerule/edgerule/internal/fleet/remote"
	"github.com/edgerule/edgerule/internal/link/brokerflag"
	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/rule/signed"
	"github.com/edgerule/edgerule/internal/support/cli"
)

func fleetPushCommand() *cobra.Command {
	var (
		rollout remote.Rollout
		keyPath string
	)
	command := &cobra.Command{
		Use:   "push MANIFEST --signing-key KEY --broker URL",
		Short: "Sign each site's model and push it, to a few sites first",
		Long: "Sign each site's model for that site, and push in stages, each four times as large as the last.\n" +
			"The push stops when a site refuses its model, rolls back, cannot decide or goes offline.",
		Example: "  edgerule fleet push fleet.toml --signing-key signing.key --broker mqtt://localhost",
		Args:    cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			if rollout.First < 1 || rollout.Watch < 0 {
				return cli.WrongCall("--first must be at least 1, and --watch 0 or more")
			}
			sites, err := fleet.Load(args[0])
			if err != nil {
				return err
			}
			rollout.Key, err = signed.ReadPrivateKey(keyPath)
			if err != nil {
				return err
			}
			rollout.Progress = linePrinter(c.ErrOrStderr())
			rollout.Report = linePrinter(c.OutOrStdout())
			tally, err := rollout.Run(c.Context(), sites)
			rollout.Report("%d sites: %v", len(sites), tally)
			return err
		},
	}
	signingKeyFlag(command, &keyPath)
	command.Flags().IntVar(&rollout.First, "first", 3, "how many `sites` the first stage has")
	command.Flags().DurationVar(&rollout.Watch, "watch", time.Minute, "how long each stage is watched before the next, such as 30s or 2h")
	siteChangedFlag(command, &rollout.SiteChanged)
	brokerflag.Add(command.Flags(), &rollout.Broker)
	cli.Require(command, "signing-key", "broker")
	return command
}

func linePrinter(w io.Writer) func(string, ...any) {
	return func(format string, args ...any) { fmt.Fprintf(w, format+"\n", args...) }
}

func fleetStatusCommand() *cobra.Command {
	var (
		broker mqtt.Broker
		asJSON bool
	)
	command := &cobra.Command{
		Use:     "status MANIFEST --broker URL",
		Short:   "Show each site's state, model, last update and alarms",
		Example: "  edgerule fleet status fleet.toml --broker mqtt://localhost",
		Args:    cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			sites, err := fleet.Load(args[0])
			if err != nil {
				return err
			}
			rows, err := remote.Survey(c.Context(), broker, sites)
			switch {
			case err != nil:
				return err
			case asJSON:
				return cli.WriteJSON(c.OutOrStdout(), rows)
			}
			return remote.WriteTable(c.OutOrStdout(), rows)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON, with the alarms' texts")
	brokerflag.Add(command.Flags(), &broker)
	cli.Require(command, "broker")
	return command
}
