package queue

import (
	"fmt"
	"strconv"
	"strings"
)

// A Shard is the Index-th of Count parts of a list, from 1.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// Whole is the one shard of a list that is not spread out.
func Whole() Shard { return Shard{1, 1} }

// Has reports whether the item with this number is the shard's.
func (s Shard) Has(item int) bool { return item%s.Count == s.Index-1 }

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// Type and Set make a shard a flag's value.
func (*Shard) Type() string { return "I/N" }

// Set reads I/N.
func (s *Shard) Set(value string) error {
	index, count, _ := strings.Cut(value, "/")
	s.Index, _ = strconv.Atoi(strings.TrimSpace(index)) // 0 if it is no number
	s.Count, _ = strconv.Atoi(strings.TrimSpace(count))
	return s.Check()
}

// Check refuses a shard that no list has.
func (s Shard) Check() error {
	const most = 1000
	if s.Index < 1 || s.Index > s.Count || s.Count > most {
		return fmt.Errorf("a shard is I/N, with I from 1 to N and N at most %d; if your index starts at 0, add 1", most)
	}
	return nil
}
