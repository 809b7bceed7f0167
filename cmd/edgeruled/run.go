package main

import (
	"log/slog"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/brokerflag"
	"github.com/edgerule/edgerule/internal/cli"
	"github.com/edgerule/edgerule/internal/daemon"
	"github.com/edgerule/edgerule/model"
)

func runCommand() *cobra.Command {
	var (
		config    daemon.Config
		modelPath string
	)
	command := &cobra.Command{
		Use:     "edgeruled --model MODEL --broker URL --id ID --state-dir DIR",
		Short:   "Run a model: inputs and decisions over MQTT, each decision logged first",
		Example: "  edgeruled --model battery.edgerule --broker mqtt://localhost --id site1 --state-dir /var/lib/edgerule",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) (err error) {
			if config.Controller.Model, err = model.Load(modelPath); err != nil {
				return err
			}
			return run(c, config)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&modelPath, "model", "", "the model `file`")
	brokerflag.AddID(flags, &config.ID)
	stateDirFlag(command, &config.Controller.StateDir)
	flags.BoolVar(&config.Controller.Shadow, "shadow", false, "decide and log, and publish no setpoint")
	brokerflag.Add(flags, &config.Broker)
	cli.Require(command, "model", "broker", "id", "state-dir")
	return command
}

func run(c *cobra.Command, config daemon.Config) error {
	// The collector works harder near this, which with the program's code keeps a usual model's process within 25 MB.
	debug.SetMemoryLimit(12<<20 + 4*int64(len(config.Controller.Model.Bytes())))
	config.Controller.Logger = slog.New(slog.NewTextHandler(c.ErrOrStderr(), nil))
	config.Controller.Log.Verify = verifyInChild
	d, err := daemon.New(config)
	if err != nil {
		return err
	}
	return d.Run(c.Context())
}
