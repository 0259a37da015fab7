package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bungyo/internal/text"
)

func flagError(cmd *cobra.Command, err error) error {
	hint := ""
	if name, ok := strings.CutPrefix(err.Error(), "unknown flag: "); ok {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
		hint = text.Suggest(name, names)
	}
	if hint == "" {
		hint = fmt.Sprintf("; see `%s --help`", cmd.CommandPath())
	}
	return usage(fmt.Errorf("%w%s", err, hint))
}

// markArgumentErrors makes a wrong number of arguments a usage error, in every command.
func markArgumentErrors(cmd *cobra.Command) {
	if validate := cmd.Args; validate != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if err := validate(cmd, args); err != nil {
				return usage(fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath()))
			}
			return nil
		}
	}
	for _, sub := range cmd.Commands() {
		markArgumentErrors(sub)
	}
}
