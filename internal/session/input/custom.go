package input

import (
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/repo/source"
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
				Quiet: true, exclusive: true, request: customRequest, aliases: skill.Aliases,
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

// Expand adds the text of the custom command that in.Command names, and of those that follow it on the line.
// The warnings say which parts of them bungyo ignores.
func Expand(in Input, skills []source.Skill, variables map[string]string) (_ Input, warnings []event.Event, _ error) {
	i := slices.IndexFunc(skills, func(skill source.Skill) bool { return skill.ForUser && commandName(skill) == in.Command })
	if i < 0 {
		return in, nil, fmt.Errorf("the file of %s is gone; see /help for the commands that there are", in.Command)
	}
	called := []source.Skill{skills[i]}
	args := Argument(in.Text)
	for strings.HasPrefix(args, "/") {
		word, rest := cutWord(args)
		next, found := source.FindSkill(skills, word[1:])
		if !found || !next.ForUser {
			break
		}
		called = append(called, next)
		args = rest
	}
	for _, skill := range called {
		in.Text += event.CommandHeading + substitute(skill, args, variables)
		if skill.HasFiles {
			in.Text += fmt.Sprintf("\n\nThis text is skill:%s, and its other files are skill:%[1]s/path.", skill.Name)
		}
		if skill.RunsShell {
			in.Text += "\n\nEach !`command` above stands for that command's output: run it."
		}
		if len(in.Text) > MaxRequest {
			return in, nil, fmt.Errorf("%s makes a request of over %d MB; shorten it", skill.Path, MaxRequest>>20)
		}
		for _, ignored := range skill.Ignored {
			warnings = append(warnings, event.Warning("ignored in "+ignored))
		}
	}
	return in, warnings, nil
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
