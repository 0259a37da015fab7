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

// usualSettings are those that a command's help describes, unless it is in settingsThatMatter. It takes the others too.
const usualSettings = "pair orchestrator implementer batch budget confirm allow_hosts no_sandbox"

var settingsThatMatter = map[string]string{
	"commit":   "scout",
	"demo":     "pair no_sandbox",
	"doctor":   "pair orchestrator implementer no_sandbox",
	"estimate": "orchestrator implementer batch",
	"eval":     "pair orchestrator implementer batch budget",
	"login":    "allow_tools",
	"logout":   "allow_tools",
	"mcp":      "implementer budget allow_hosts no_sandbox",
	"review":   "orchestrator batch budget",
}

// describedFlags returns a command's own flags and the settings that matter to it, and whether it takes more.
func describedFlags(cmd *cobra.Command) (described *pflag.FlagSet, hasMore bool) {
	matter := strings.Fields(cmp.Or(settingsThatMatter[cmd.Name()], usualSettings))
	described = pflag.NewFlagSet("", pflag.ContinueOnError)
	described.SortFlags = false
	cmd.Flags().SortFlags = false
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		key := strings.ReplaceAll(f.Name, "-", "_")
		if !slices.Contains(config.Keys(), key) || slices.Contains(matter, key) || cmd.Name() == "config" {
			described.AddFlag(f)
		} else {
			hasMore = true
		}
	})
	return described, hasMore
}
