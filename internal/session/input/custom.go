package input

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/repo/source"
)

var (
	placeholder = lazy.Regexp(`\$ARGUMENTS\[(\d+)\]|\$(\d+)|\$ARGUMENTS`)
	argument    = lazy.Regexp(`"([^"]*)"|'([^']*)'|([^\s　]+)`)
	// Claude Code counts arguments from $0. Its earlier versions and Codex count from $1.
	countsFromZero = lazy.Regexp(`\$0($|[^.\d]|\.\D)`)
)

// Init is the command that has the scout draft an AGENTS.md.
const Init = "/init"

// CustomCommands returns the commands that the session deals with in a run: [Init], and those of the user's skills.
func CustomCommands(skills []source.Skill) []Command {
	commands := []Command{{Name: Init, Help: "have the scout draft an AGENTS.md", exclusive: true, request: customRequest}}
	for _, skill := range skills {
		if skill.ForUser {
			commands = append(commands, Command{
				Name: commandName(skill), Args: text.Line(skill.ArgumentHint, 30), Help: text.Line(skill.Description, 80),
				Quiet: true, exclusive: true, request: customRequest,
			})
		}
	}
	return commands
}

func customRequest(c Call) Input {
	c.input.Command = c.Name
	return c.input
}

// commandName returns what runs a skill. It has a prefix if bungyo has a command of that name.
func commandName(skill source.Skill) string {
	name := text.Printable(skill.Name)
	if _, taken := FindBuiltIn("/" + name); taken || "/"+name == Init {
		return "/my:" + name
	}
	return "/" + name
}

// Expand adds the text of the custom command that in.Command names. The warnings say which parts of it bungyo ignores.
func Expand(in Input, skills []source.Skill) (_ Input, warnings []event.Event, _ error) {
	i := slices.IndexFunc(skills, func(skill source.Skill) bool { return skill.ForUser && commandName(skill) == in.Command })
	if i < 0 {
		return in, nil, fmt.Errorf("the file of %s is gone; see /help for the commands that there are", in.Command)
	}
	skill := skills[i]
	in.Text += event.CommandHeading + substitute(skill.Body, Argument(in.Text))
	if skill.HasFiles {
		in.Text += fmt.Sprintf("\n\nThis text is skill:%s, and its other files are skill:%[1]s/path.", skill.Name)
	}
	if len(in.Text) > MaxRequest {
		return in, nil, fmt.Errorf("%s makes a request of over %d MB; shorten it", skill.Path, MaxRequest>>20)
	}
	for _, ignored := range skill.Ignored {
		warnings = append(warnings, event.Warning("ignored in "+ignored))
	}
	return in, warnings, nil
}

// substitute fills in a command's placeholders. One with no argument stays as it is.
func substitute(body, args string) string {
	words := argument().FindAllStringSubmatch(args, -1)
	fromZero := countsFromZero().MatchString(body)
	return placeholder().ReplaceAllStringFunc(body, func(found string) string {
		match := placeholder().FindStringSubmatch(found)
		i, err := strconv.Atoi(match[1] + match[2])
		if match[2] != "" && !fromZero {
			i--
		}
		switch {
		case found == "$ARGUMENTS":
			return args
		case err != nil || i < 0 || i >= len(words):
			return found
		}
		return strings.Join(words[i][1:], "")
	})
}

// Summary says in one line what instructions, skills and commands were found, or is empty.
func Summary(setUp source.SetUp) string {
	skills, commands := SkillNames(setUp.Skills)
	var parts []string
	if len(setUp.Instructions) > 0 {
		parts = append(parts, text.List(setUp.Instructions, 3))
	}
	count := func(names []string, noun string) {
		if len(names) > 0 {
			parts = append(parts, text.Count(len(names), noun))
		}
	}
	count(setUp.Rules, "path rule")
	count(skills, "skill")
	count(commands, "command")
	if len(setUp.Ignored) > 0 {
		parts = append(parts, fmt.Sprintf("%d ignored, see bungyo doctor", len(setUp.Ignored)))
	}
	return strings.Join(parts, " · ")
}

// SkillNames separates the skills that the orchestrator is told of from those that only the user can call on.
func SkillNames(all []source.Skill) (skills, commands []string) {
	for _, skill := range all {
		if skill.ForModel {
			skills = append(skills, skill.Name)
		} else {
			commands = append(commands, commandName(skill))
		}
	}
	return skills, commands
}
