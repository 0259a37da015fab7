package envvar

import (
	"maps"
	"slices"
	"strings"
)

// A Map is an environment, by name.
type Map map[string]string

// Parse reads a list of NAME=value. The last entry wins.
func Parse(list []string) Map {
	env := Map{}
	for _, entry := range list {
		if name, value, ok := strings.Cut(entry, "="); ok {
			env[name] = value
		}
	}
	return env
}

// List returns the variables as NAME=value, sorted.
func (e Map) List() (list []string) {
	for _, name := range slices.Sorted(maps.Keys(e)) {
		list = append(list, name+"="+e[name])
	}
	return list
}

// Prepend puts a word before those that a variable already holds.
func (e Map) Prepend(name, separator, word string) {
	if e[name] != "" {
		word += separator + e[name]
	}
	e[name] = word
}
