package cli

import (
	"github.com/spf13/cobra"

	"bungyo/internal/config"
	"bungyo/internal/front/acp"
)

func (a *app) acpCommand() *cobra.Command {
	var setUp bool
	cmd := &cobra.Command{
		Use:   "acp",
		Short: "Serve an editor, such as Zed, a JetBrains IDE or Neovim",
		Long:  "Serve the Agent Client Protocol on standard input and output. The editor runs this command.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if setUp {
				cfg, err := a.config(cmd)
				if err == nil {
					_, err = a.setUp(cmd, cfg)
				}
				return err
			}
			locate := func(dir string) (string, *config.Config, error) {
				there := *a
				there.dir = dir
				cfg, err := there.config(cmd)
				return there.root(), cfg, err
			}
			return acp.Serve(cmd.Context(), a.stdin, a.stdout, acp.Options{Env: a.env, Version: a.version, Locate: locate})
		},
	}
	cmd.Flags().BoolVar(&setUp, "setup", false, "ask for the API keys that are missing, and keep them in your settings")
	config.Flags(cmd.Flags())
	return cmd
}
