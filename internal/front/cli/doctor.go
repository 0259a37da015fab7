package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"bungyo/internal/base/text"
	"bungyo/internal/config"
	"bungyo/internal/session"
	"bungyo/internal/session/doctor"
)

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check git, keys, model access, the sandbox and the toolchain",
		Long: `Check git, keys, model access, the sandbox and the toolchain, and say how to fix each. It
spends nothing. The exit status is 2 if something would stop a run.`,
		Args: cobra.NoArgs,
		RunE: a.configured(func(cmd *cobra.Command, _ []string, cfg *config.Config) error {
			faults := 0
			for _, d := range session.Diagnose(cmd.Context(), cfg, a.dir, a.env) {
				if d.Health == doctor.Broken {
					faults++
				}
				fmt.Fprintf(a.stdout, "%-5s %-13s %s\n", d.Health, d.Subject, indent(text.Printable(d.Text), 20))
			}
			if faults > 0 {
				return usage(fmt.Errorf("%s to fix", text.Count(faults, "thing")))
			}
			return nil
		}),
	}
	config.Flags(cmd.Flags())
	return cmd
}
