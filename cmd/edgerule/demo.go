package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/control/web"
	"github.com/edgerule/edgerule/internal/kind/energy/sample/demo"
	"github.com/edgerule/edgerule/internal/support/cli"
)

func demoCommand() *cobra.Command {
	const mostDays, fastest = 400, 3600
	command := &cobra.Command{
		Use:   "demo",
		Short: "Run a simulated home with a car on the real controller, and show its live page",
		Example: `  edgerule demo
  edgerule demo --speed 600 --web :8080`,
		Args: cobra.NoArgs,
	}
	var page web.Config
	var options demo.Options
	flags := command.Flags()
	flags.StringVar(&page.Address, "web", ":0", "the page's `address`; port 0 takes any that is free")
	flags.StringVar(&page.PasswordFile, "web-password-file", "", "a `file` with the page's password, which an address on the network needs")
	flags.IntVar(&options.Days, "days", 6, "how many days have passed when the page opens")
	flags.Float64Var(&options.Speed, "speed", 60, "how many times faster than real time the clock runs")
	command.RunE = func(c *cobra.Command, _ []string) (err error) {
		if options.Days < 0 || options.Days > mostDays {
			return cli.WrongCall("--days must be from 0 to %d", mostDays)
		}
		if !(options.Speed >= 1 && options.Speed <= fastest) {
			return cli.WrongCall("--speed must be from 1 to %d", fastest)
		}
		options.Page, err = page.Load()
		if err != nil {
			return cli.WrongCall("%v", err)
		}
		options.Ready = func(url string) {
			fmt.Fprintf(c.OutOrStdout(), "Open %s\nThe clock runs %g times as fast as yours. Ctrl-C ends the demo, and removes its files.\n", url, options.Speed)
		}
		c.PrintErrln("Simulating the past days of a home with solar panels, a battery, a car and hot water ...")
		return demo.Run(c.Context(), options)
	}
	return command
}
