package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bungyo/internal/base/text"
	"bungyo/internal/config"
	"bungyo/internal/front/report"
	"bungyo/internal/session"
)

// completeValues has the shell complete models, pairs, efforts and sessions, in every command that takes them.
func (a *app) completeValues(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		values := config.Values(f.Name)
		if f.Name == "by" {
			for _, d := range report.Dimensions() {
				values = append(values, string(d))
			}
		}
		// Registering fails only for a flag that is missing, or has been registered before.
		switch {
		case values != nil:
			_ = cmd.RegisterFlagCompletionFunc(f.Name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
		case f.Name == "session" || f.Name == "delete":
			_ = cmd.RegisterFlagCompletionFunc(f.Name, a.completeSession)
		}
	})
	if strings.Contains(cmd.Use, "[SESSION") {
		cmd.ValidArgsFunction = a.completeSession
	}
	for _, sub := range cmd.Commands() {
		a.completeValues(sub)
	}
}

func (a *app) completeSession(cmd *cobra.Command, args []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
	const offered = 20
	list := a.archived(func(_ *cobra.Command, _ []string, archive *session.Archive) error {
		sessions, err := archive.List(a.root(), offered)
		for _, s := range sessions {
			ids = append(ids, cobra.CompletionWithDesc(s.ID, text.Line(s.Title, 60)))
		}
		return err
	})
	if len(args) == 0 && list(cmd, args) != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func completeSetting(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return config.Keys(), cobra.ShellCompDirectiveNoFileComp
	}
	return config.Values(args[0]), cobra.ShellCompDirectiveNoFileComp
}
