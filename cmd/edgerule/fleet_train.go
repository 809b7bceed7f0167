package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/fleet"
	"github.com/edgerule/edgerule/internal/support/phrase"
)

func fleetTrainCommand() *cobra.Command {
	var (
		shard   fleet.Shard
		options fleet.Options
	)
	command := &cobra.Command{
		Use:   "train MANIFEST",
		Short: "Train each site whose spec or data has changed, on all cores",
		Long:  "Train each site whose spec or data has changed. A site that fails stops no other, and a run that was killed resumes where it stopped.",
		Example: `  edgerule fleet train fleet.toml
  edgerule fleet train fleet.toml --retrain --shard 2/8`,
		Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			sites, err := fleet.Load(args[0])
			if err != nil {
				return err
			}
			return trainSites(c, shard.Of(sites), options)
		},
	}
	flags := command.Flags()
	flags.Var(&shard, "shard", "train only every n-th site, from the i-th on")
	flags.BoolVar(&options.Retrain, "retrain", false, "treat each existing model as edgerule retrain does")
	flags.StringVar(&options.Device, "device", "cpu", "cpu or cuda")
	return command
}

func trainSites(c *cobra.Command, sites []fleet.Site, options fleet.Options) error {
	width := 0
	for _, site := range sites {
		width = max(width, len(site.ID))
	}
	done := 0
	byState := map[fleet.State][]string{}
	fleet.Train(c.Context(), sites, options, func(r fleet.Result) {
		done++
		byState[r.State] = append(byState[r.State], r.Site.ID)
		for line := range strings.Lines(r.Log) {
			warning, found := strings.CutPrefix(line, "warning: ")
			if found {
				fmt.Fprintf(c.ErrOrStderr(), "warning: %s: %s", r.Site.ID, warning)
			}
		}
		if r.State == fleet.Failed {
			fmt.Fprintf(c.ErrOrStderr(), "error: %s: %s\n", r.Site.ID, r.Detail)
			r.Detail = ""
		}
		fmt.Fprintln(c.OutOrStdout(), strings.TrimSpace(fmt.Sprintf("%-*s  %-10s  %s  %s", width, r.Site.ID, r.State, cmp.Or(r.ModelID, "-"), r.Detail)))
	})
	fmt.Fprintf(c.OutOrStdout(), "%d trained, %d kept, %d up to date, %d failed\n",
		len(byState[fleet.Trained]), len(byState[fleet.Kept]), len(byState[fleet.UpToDate]), len(byState[fleet.Failed]))
	failed := byState[fleet.Failed]
	switch {
	case done < len(sites):
		return fmt.Errorf("interrupted with %d of %d sites left: the same command goes on from here", len(sites)-done, len(sites))
	case failed != nil:
		return fmt.Errorf("%d of %d sites failed: %s", len(failed), len(sites), phrase.FirstFew(failed))
	}
	return nil
}
