package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bungyo/internal/base/text"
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
				return usage(fmt.Errorf("%w; see `%s --help`", reword(cmd, args, err), cmd.CommandPath()))
			}
			return nil
		}
	}
	for _, sub := range cmd.Commands() {
		markArgumentErrors(sub)
	}
}

// reword replaces cobra's complaints, which call any stray word an unknown command.
func reword(cmd *cobra.Command, args []string, err error) error {
	switch {
	case !cmd.HasParent():
		return err
	case cmd.Use != cmd.Name():
		return fmt.Errorf("wrong number of arguments; usage: %s. If that was a request, use bungyo run \"REQUEST\"", cmd.UseLine())
	}
	if near := text.Nearest(args[0], commandNames(cmd)); near != "" {
		return fmt.Errorf("there is no command %q (did you mean %s?)", args[0], near)
	}
	return fmt.Errorf("`%s` takes no arguments, but was given %q", cmd.CommandPath(), text.Line(args[0], 40))
}

func commandNames(cmd *cobra.Command) (names []string) {
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			names = append(names, sub.Name())
		}
	}
	return names
}
