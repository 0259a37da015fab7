package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bungyo/internal/config"
	"bungyo/internal/front/report"
)

// help prints a command's help to fit the terminal.
func help(cmd *cobra.Command, _ []string) {
	writeHelp(cmd.OutOrStdout(), cmd, report.Width(cmd.OutOrStdout()))
}

func writeHelp(w io.Writer, cmd *cobra.Command, width int) {
	for paragraph := range strings.SplitSeq(strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short)), "\n\n") {
		if !strings.HasPrefix(paragraph, "\t") { // lines to copy stay as they are
			paragraph = report.Wrap(strings.ReplaceAll(paragraph, "\n", " "), width)
		}
		fmt.Fprintf(w, "%s\n\n", paragraph)
	}
	fmt.Fprintf(w, "Usage:\n  %s\n", cmd.UseLine())
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(w, "  %s COMMAND [--help]\n", cmd.CommandPath())
	}
	section := func(title, body string) {
		if body != "" {
			fmt.Fprintf(w, "\n%s:\n%s\n", title, strings.TrimRight(body, "\n"))
		}
	}
	section("Examples", cmd.Example)
	section("Commands", commandList(cmd, width))
	described, hasMore := describedFlags(cmd)
	section("Flags", described.FlagUsagesWrapped(width))
	if hasMore {
		fmt.Fprintln(w, "\n`bungyo config --help` lists the other settings.")
	}
}

func commandList(cmd *cobra.Command, width int) string {
	const column = 14
	var list strings.Builder
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			fmt.Fprintf(&list, "  %-*s%s\n", column-2, sub.Name(), indent(report.Wrap(sub.Short, width-column), column))
		}
	}
	return list.String()
}

// settingsThatMatter returns the settings that a command's help describes. It takes the others too.
func settingsThatMatter(command string) string {
	switch command {
	case "commit":
		return "scout"
	case "doctor":
		return "pair orchestrator implementer no-sandbox"
	case "demo":
		return "pair no-sandbox"
	case "estimate":
		return "orchestrator implementer batch"
	case "eval":
		return "pair orchestrator implementer batch budget"
	case "mcp":
		return "implementer budget allow-hosts no-sandbox"
	case "login", "logout":
		return ""
	case "review":
		return "orchestrator batch budget"
	}
	return "pair orchestrator implementer batch budget confirm allow-hosts no-sandbox"
}

// describedFlags returns a command's own flags and the settings that matter to it, and whether it takes more.
func describedFlags(cmd *cobra.Command) (described *pflag.FlagSet, hasMore bool) {
	settings, described := pflag.NewFlagSet("", pflag.ContinueOnError), pflag.NewFlagSet("", pflag.ContinueOnError)
	config.Flags(settings)
	matter := strings.Fields(settingsThatMatter(cmd.Name()))
	described.SortFlags = false
	cmd.Flags().SortFlags = false
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if settings.Lookup(f.Name) == nil || slices.Contains(matter, f.Name) || cmd.Name() == "config" {
			described.AddFlag(f)
		} else {
			hasMore = true
		}
	})
	return described, hasMore
}
