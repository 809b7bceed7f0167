package main

import (
	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/rule/inspect"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/support/cli"
)

func inspectCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:     "inspect MODEL",
		Short:   "Show what a model file holds and how it was trained",
		Example: "  edgerule inspect battery.edgerule",
		Args:    cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			m, err := model.Load(args[0])
			if err != nil {
				return err
			}
			description, err := inspect.Describe(m)
			if err != nil {
				return err
			}
			if asJSON {
				return cli.WriteJSON(c.OutOrStdout(), description)
			}
			return description.Write(c.OutOrStdout())
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}
