package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/edgerule/edgerule/internal/link/mqtt"
	"github.com/edgerule/edgerule/internal/rule/model"
	"github.com/edgerule/edgerule/internal/rule/signed"
	"github.com/edgerule/edgerule/internal/support/atomicfile"
	"github.com/edgerule/edgerule/internal/support/cli"
)

func keygenCommand() *cobra.Command {
	var path string
	command := &cobra.Command{
		Use:   "keygen -o KEY",
		Short: "Make a key pair for signing models",
		Long: "Write a new ed25519 key to KEY, which stays on the workstation, and its public half to KEY" + signed.PublicSuffix +
			",\nwhich controllers get as --trusted-keys. No file is replaced.",
		Example: "  edgerule keygen -o signing.key",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			public, err := signed.GenerateKey(path)
			if err != nil {
				return err
			}
			fmt.Fprintf(c.OutOrStdout(), "wrote key %s: keep %s secret, and give controllers %s\n", signed.Fingerprint(public), path, path+signed.PublicSuffix)
			return nil
		},
	}
	command.Flags().StringVarP(&path, "output", "o", "", "the private key's `file`")
	cli.Require(command, "output")
	return command
}

func signingKeyFlag(command *cobra.Command, path *string) {
	command.Flags().StringVar(path, "signing-key", "", "the private key's `file`, from edgerule keygen")
}

func siteChangedFlag(command *cobra.Command, changed *bool) {
	command.Flags().BoolVar(changed, "site-changed", false, "the site has another battery, other items or new inputs: do not compare with the running model")
}

func signCommand() *cobra.Command {
	var (
		keyPath, output string
		order           signed.Order
	)
	command := &cobra.Command{
		Use:   "sign MODEL --signing-key KEY [--id ID]... [-o FILE]",
		Short: "Sign a model, so that controllers take it over the network",
		Long: "Write the model with a signature and the time of signing. A controller takes only what was signed\n" +
			"after its last update, so to go back to an older model, sign that again.",
		Example: "  edgerule sign battery.edgerule --signing-key signing.key --id site1",
		Args:    cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			for _, id := range order.Sites {
				if _, err := mqtt.NewPlain(id); err != nil {
					return cli.WrongCall("%v", err)
				}
			}
			if output == "" {
				output = args[0] + ".signed"
			}
			if err := checkOutput(output, []string{args[0], keyPath}); err != nil {
				return err
			}
			m, err := model.Load(args[0])
			if err != nil {
				return err
			}
			file, err := sign(keyPath, order, m)
			if err != nil {
				return err
			}
			if err := atomicfile.Write(output, file); err != nil {
				return err
			}
			fmt.Fprintf(c.OutOrStdout(), "signed model %s as %s\n", m.ID(), output)
			return nil
		},
	}
	signingKeyFlag(command, &keyPath)
	command.Flags().StringArrayVar(&order.Sites, "id", nil, "a controller's `name` that may take it; repeatable (default: any that trusts the key)")
	siteChangedFlag(command, &order.SiteChanged)
	command.Flags().StringVarP(&output, "output", "o", "", "the signed `file` (default: MODEL.signed)")
	cli.Require(command, "signing-key")
	return command
}

func sign(keyPath string, order signed.Order, m *model.Model) ([]byte, error) {
	key, err := signed.ReadPrivateKey(keyPath)
	if err != nil {
		return nil, err
	}
	order.SignedAt = time.Now()
	return signed.Sign(key, order, m)
}
