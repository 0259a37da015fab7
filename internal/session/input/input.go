// Package input turns what the user types into a request or a slash command, in the same way for every front end.
//
// [Parse] and [AsRequest] decide what a line is, and put that in the fields of an [Input], so that nothing
// later reads the line again. An [Attacher] adds the files and images that a request names.
// Running a request is the job of package session.
package input

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
	"bungyo/internal/role/orchestrator"
)

// MaxRequest is the longest request, in bytes.
const MaxRequest = 1 << 20

// Input is the user's words. Empty, it asks for interrupted work to go on.
type Input = orchestrator.Input

// A CommandSource knows the user's own commands. It may read them from disk, so it is asked only about a line with a slash.
type CommandSource interface {
	CustomCommands() []Command
}

// A Call is one use of a command. A plain message is the call of a command that has no name, and only sends it.
type Call struct {
	Command
	// Arg is what follows the command's name.
	Arg   string
	input Input
}

var commandLine = lazy.Regexp(`^/[\w?:-]*(\s|$)`)

// IsCommand reports whether a line is meant as a command, and not as a message that begins with a path or a space.
func IsCommand(line string, user CommandSource) bool {
	if commandLine().MatchString(width.Fold.String(line)) {
		return true
	}
	_, known := Find(line, user)
	return known
}

// Parse returns what the input asks for. A command that does not exist is an error, and is not sent to a model.
func Parse(in Input, user CommandSource) (Call, error) {
	name, arg := cutWord(in.Text)
	c, known := Find(name, user)
	switch {
	case known && c.request == nil && c.Args == "" && arg != "":
		return Call{}, fmt.Errorf("%s takes nothing after it", c.Name)
	case known:
		return Call{Command: c, Arg: arg, input: in}, nil
	case !IsCommand(in.Text, user):
		return Call{Command: Command{request: Call.asTyped}, input: in}, nil
	}
	var names []string
	for _, c := range Commands() {
		names = append(names, c.Name)
	}
	suggestion := text.Suggest(width.Fold.String(name), names)
	advice := cmp.Or(suggestion, "; see /help, or put a space first to send this as a message")
	return Call{}, fmt.Errorf("there is no command %s%s", name, advice)
}

// AsRequest is [Parse] for words that must start a run, such as those of `bungyo run`. Only a command that makes a request
// counts there, so "/commit hooks are slow" is a message.
func AsRequest(in Input, user CommandSource) Input {
	call, err := Parse(in, user)
	if err != nil || call.request == nil {
		return in
	}
	return call.request(call)
}

// MustWait reports whether the call can be made only when the session is idle.
func (c Call) MustWait() bool {
	sendsArg := c.sendsArg && c.Arg != ""
	return c.exclusive || sendsArg
}

// Do carries the call out, as far as the session can. The front end does the rest, which the result names.
func (c Call) Do(ctx context.Context, s Target) (Result, error) {
	switch {
	case c.request != nil:
		return Result{Send: new(c.request(c))}, nil
	case c.run == nil:
		return Result{}, fmt.Errorf("%s acts on the front end, and not on the session", c.Name)
	}
	result, err := c.run(ctx, s, c)
	if err != nil {
		return Result{}, err
	}
	return result, nil
}

func (c Call) asTyped() Input { return c.input }

// Find returns the command that a line begins with, in any letter case or character width: bungyo's, or else the user's.
func Find(line string, user CommandSource) (Command, bool) {
	name := commandWord(line)
	if !strings.HasPrefix(name, "/") {
		return Command{}, false
	}
	if c, ok := FindBuiltIn(name); ok {
		return c, true
	}
	return findNamed(user.CustomCommands(), name)
}

// FindBuiltIn is [Find] among [Commands] only.
func FindBuiltIn(line string) (Command, bool) {
	name := commandWord(line)
	return findNamed(Commands(), cmp.Or(commandAliases[name], name))
}

func findNamed(commands []Command, name string) (Command, bool) {
	i := slices.IndexFunc(commands, func(c Command) bool { return c.Name == name })
	if i < 0 {
		alias := strings.ReplaceAll(strings.TrimPrefix(name, "/"), "/", ":") // Claude Code writes /apps/web:deploy
		i = slices.IndexFunc(commands, func(c Command) bool { return slices.Contains(c.aliases, alias) })
	}
	if i < 0 {
		return Command{}, false
	}
	return commands[i], true
}

// commandWord returns a line's first word, spelled as the names of commands are.
func commandWord(line string) string {
	name, _ := cutWord(line)
	return text.Plain(name)
}

// Argument returns what follows the name of the command that a line begins with.
func Argument(line string) string {
	_, arg := cutWord(line)
	return arg
}

// cutWord splits off the first word, whichever kind of space ends it.
func cutWord(line string) (word, rest string) {
	if at := strings.IndexFunc(line, unicode.IsSpace); at >= 0 {
		return line[:at], strings.TrimSpace(line[at:])
	}
	return line, ""
}

// cutFlag takes a flag, such as --fix, out of a command's argument.
func cutFlag(arg, flag string) (rest string, found bool) {
	words := strings.Fields(arg)
	isFlag := func(word string) bool { return width.Fold.String(word) == flag }
	found = slices.ContainsFunc(words, isFlag)
	return strings.Join(slices.DeleteFunc(words, isFlag), " "), found
}
