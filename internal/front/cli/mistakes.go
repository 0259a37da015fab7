package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/text/width"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
)

var (
	bareWord = lazy.Regexp(`^[a-z][a-z-]*$`)
	flagWord = lazy.Regexp(`^--?[a-z][a-z-]*(=[!-~]*)?$`)
	// Other agents name a command for a thing and then say what to do with it, while a request begins with its verb.
	otherAgentsCommand = lazy.Regexp(`^(?:auth|login|logout|plugins?|marketplace|extensions?|agents?|skills|hooks|features|cloud|` +
		`sandbox|completions?|session|settings|setup-token|execpolicy|[a-z]+-server|remote-control|auto-mode)(?: \S+){0,3}$|` +
		`^[a-z-]+ (?:list|ls|install|uninstall|enable|disable|stable|latest)(?: \S+)?$`)
)

// inASCII returns a command line with the commands and flags that were typed in full width in ASCII. A request stays as typed.
func inASCII(root *cobra.Command, args []string) []string {
	isCommand := func(word string) bool { return word == "help" || slices.Contains(commandNames(root), word) }
	if len(args) > 0 { // a shell does not split at a full-width space
		if words := strings.Split(args[0], "　"); isCommand(width.Fold.String(words[0])) {
			args = slices.Concat([]string{width.Fold.String(words[0])}, words[1:], args[1:])
		}
	}
	takesProse := len(args) == 0 || !isCommand(args[0]) || slices.Contains([]string{"run", "resume", "commit"}, args[0])
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		folded := width.Fold.String(args[i])
		namesCommand := !takesProse && bareWord().MatchString(folded)
		if namesCommand || flagWord().MatchString(folded) {
			args[i] = folded
		}
	}
	return args
}

// notAMistypedCommand keeps a typo such as `bungyo sesions`, or a guess such as
// `bungyo auth login`, from being paid for as a request.
func notAMistypedCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 || cmd.ArgsLenAtDash() == 0 {
		return nil
	}
	const remedy = "See `bungyo --help`. To send it as a request, put -- before it"
	word, _, _ := strings.Cut(args[0], "　")
	word = text.Plain(word)
	line := text.Plain(strings.Join(args, " "))
	near := text.Suggest(word, append(commandNames(cmd), "--version"))
	words := len(strings.Fields(line))
	misspelled := words == 2 && near != ""
	switch {
	case !bareWord().MatchString(word):
	case word == "exec": // as Codex is run
		return usage(errors.New(`there is no command "exec"; to work with no prompt, use bungyo run "REQUEST". ` + remedy))
	case words == 1 || misspelled:
		return usage(fmt.Errorf("there is no command %q%s %s", word, cmp.Or(near, "."), remedy))
	case otherAgentsCommand().MatchString(line):
		return usage(fmt.Errorf("there is no command %q. %s", line, remedy))
	}
	return nil
}

func flagError(cmd *cobra.Command, err error) error {
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	near := ""
	if name, isUnknown := strings.CutPrefix(err.Error(), "unknown flag: "); isUnknown {
		near = text.Suggest(name, names)
	}
	return usage(fmt.Errorf("%w%s", err, cmp.Or(near, "; see `"+cmd.CommandPath()+" --help`")))
}

// borrowedCommands are those of git and of other agents that users try, with what to do here.
var borrowedCommands = map[string]string{
	"config get":   "`bungyo config` alone shows every setting",
	"config list":  "`bungyo config` alone shows every setting",
	"config unset": "to take a setting back, delete its line from the file that `bungyo config` names",
	"mcp add":      "to add a server, write an [mcp.NAME] table with its command or url in your config.toml",
	"mcp list":     "`bungyo config` lists your servers",
}

// argumentError rewords an error that cobra has given for a command's arguments. It returns any other as it is.
func argumentError(cmd *cobra.Command, err error) error {
	_, isWorded := errors.AsType[usageError](err)
	if err == nil || isWorded || cmd.ValidateArgs(cmd.Flags().Args()) == nil {
		return err
	}
	word := cmd.Flags().Arg(0)
	if advice := borrowedCommands[cmd.Name()+" "+word]; advice != "" {
		return usage(fmt.Errorf("there is no command %q: %s", word, advice))
	}
	near := text.Suggest(word, commandNames(cmd))
	const format = "wrong arguments for %s%s See `%s --help`. If that was a request, use bungyo run \"REQUEST\""
	return usage(fmt.Errorf(format, cmd.UseLine(), cmp.Or(near, "."), cmd.CommandPath()))
}

func commandNames(cmd *cobra.Command) (names []string) {
	for _, sub := range cmd.Commands() {
		if !sub.Hidden {
			names = append(names, sub.Name())
		}
	}
	return names
}
