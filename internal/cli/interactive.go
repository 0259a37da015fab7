package cli

import (
	"github.com/spf13/cobra"
)

func (a *app) interactiveCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "bungyo [request]",
		Short: "A coding agent in which an expensive model designs and reviews, and a cheap one writes the code",
		Example: `  bungyo demo                         a tour that needs no keys
  bungyo                              work interactively in this repository
  bungyo run "add a --limit flag"     make one change, and exit`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error { return a.run(cmd, args, flags) },
	}
	flags.register(cmd)
	return cmd
}
