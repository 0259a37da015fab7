package cli

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"bungyo/internal/base/text"
	"bungyo/internal/config"
	"bungyo/internal/session"
)

func (a *app) configCommand() *cobra.Command {
	var asJSON bool
	var forget string
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Show each setting and where it came from, or set one",
		Long: `Show each setting and where it came from, with secrets masked. The first of these wins: a flag,
the environment, the repository's bungyo.toml, your own config.toml. To go back to a default,
delete the setting's line from the file.

It also lists the approvals that you have given for this repository, which --forget takes back.`,
		Example: "  bungyo config\n  bungyo config set budget 5\n  bungyo config --forget 'git push'",
		Args:    cobra.NoArgs,
		RunE: a.configured(func(cmd *cobra.Command, _ []string, cfg *config.Config) error {
			if cmd.Flags().Changed("forget") {
				return a.forget(cfg, forget)
			}
			answers, err := cfg.AnswerSettings()
			if err != nil {
				return err
			}
			settings := append(cfg.Settings(), answers...)
			if asJSON {
				return printJSON(a.stdout, settings)
			}
			return a.printSettings(settings, "Your own settings go in "+cfg.UserFile())
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	cmd.Flags().StringVar(&forget, "forget", "", "take back your answer about an `entry`, a whole setting, or all")
	config.Flags(cmd.Flags())
	cmd.AddCommand(a.configSetCommand())
	return cmd
}

func (a *app) printSettings(settings []config.Setting, note string) error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "setting\tvalue\tfrom")
	for _, s := range settings {
		fmt.Fprintf(table, "%s\t%s\t%s\n", text.Line(s.Key, 200), text.Line(s.Value, 200), text.Line(s.Source, 200))
	}
	fmt.Fprintf(table, "\n%s\n", text.Printable(note))
	return table.Flush()
}

func (a *app) configSetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "set KEY VALUE...",
		Short:             "Change a setting in your own config.toml, and keep the rest of the file",
		Example:           "  bungyo config set pair latest\n  bungyo config set checks 'go vet ./...' 'make lint'",
		Args:              cobra.MinimumNArgs(2),
		ValidArgsFunction: completeSetting,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := config.Set(a.env, args[0], args[1:]...); err != nil {
				return usage(err)
			}
			cfg, err := a.config(cmd)
			if err != nil {
				return err
			}
			return a.printSettings(cfg.SettingsFor(args[0]), "Saved in "+cfg.UserFile()+". The table shows what is in force here.")
		},
	}
	cmd.Flags().SetInterspersed(false) // a value may begin with a hyphen
	return cmd
}

func (a *app) forget(cfg *config.Config, name string) error {
	if a.root() == "" {
		return usage(session.ErrNoRepository)
	}
	if err := cfg.ForgetAnswers(name); err != nil {
		return usage(err)
	}
	_, err := fmt.Fprintln(a.stdout, "Forgotten. bungyo will ask again.")
	return err
}
