package config

import (
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/access"
	"bungyo/internal/access/command"
)

// AnswerSettings lists the answers about the project, and the entries of its files that have none yet.
func (c *Config) AnswerSettings() ([]Setting, error) {
	if c.root == "" {
		return nil, nil
	}
	answers, err := access.AnswersAbout(c.root, c.StateDir).Read()
	var all []Setting
	for _, answer := range answers {
		source := "you said always, in this repository"
		switch {
		case answer.Void:
			source = "not allowed: " + answer.Note
		case !answer.Allowed:
			source = "not allowed: you said no to the repository"
		case answer.Note != "":
			source += "; " + answer.Note
		}
		all = append(all, Setting{string(answer.Access), answer.Entry, source})
	}
	for _, wish := range c.Asked {
		if !slices.ContainsFunc(answers, wish.IsAnsweredBy) {
			all = append(all, Setting{string(wish.Access), wish.Entry, "not allowed yet: " + wish.File + " asks"})
		}
	}
	return all, err
}

// ForgetAnswers takes back the answers that a name stands for: an entry, a setting's key or "all".
func (c *Config) ForgetAnswers(name string) error {
	found, err := access.AnswersAbout(c.root, c.StateDir).Forget(func(answer access.Answer) bool {
		return name == "all" || canonical(name) == string(answer.Access) || sameEntry(name, answer.Entry)
	})
	if err == nil && !found && name != "all" {
		return fmt.Errorf("no answer of yours in this repository is about %s; `bungyo config` lists them", quote(name))
	}
	return err
}

// sameEntry forgives spaces, and a whole command line that is named without its mark.
func sameEntry(name, entry string) bool {
	words := strings.Fields(name)
	return slices.Equal(words, strings.Fields(entry)) || slices.Equal(words, strings.Fields(strings.TrimSuffix(entry, command.Exactly)))
}
