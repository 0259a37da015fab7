package helper

import (
	"errors"
	"io"
)

// A Plan tells a helper what to run and how to confine it. A starter reads only what to run.
type Plan struct {
	Args []string
	Env  []string
	Dir  string
	// Grace is the nanoseconds that processes have between SIGTERM and SIGKILL when the box ends. With 0 they get no SIGTERM.
	Grace uint64

	// Mounts, if any, make up a new root file system, in order. The helper must be in new namespaces.
	Mounts []Mount
	// Ports, if any, have the helper bring up its loopback interface, and there open a socket that lists listeners,
	// open one for name lookups, and listen on each.
	Ports []uint64

	Landlock    bool   // a ruleset is inherited
	WriteAccess uint64 // the Landlock rights to add to it for each writable mount
	Caps        uint64 // the capabilities to keep
	Filter      []byte // a seccomp program; empty leaves the command unconfined
	FilterFlags uint64 // unless 0, they ask for a listener
}

// Descriptors returns how many the helper sends once it is confined.
func (p Plan) Descriptors() (n int) {
	if len(p.Ports) > 0 {
		n = 2 + len(p.Ports)
	}
	if p.FilterFlags != 0 {
		n++
	}
	return n
}

// A Mount is one piece of the new root.
type Mount struct {
	Kind    Kind
	Target  string
	Sources []string
}

// A Kind says what a Mount puts at its target.
type Kind uint64

// The kinds of Mount.
const (
	ReadOnly  Kind = iota // Sources[0] and the mounts below it, if it exists
	Writable              // Sources[0]
	Device                // the device Sources[0]
	Overlay               // Sources are the upper, work and lower directories; if refused, the first lower one, read-only
	Memory                // an empty writable directory
	Cover                 // an empty directory or unreadable file, over the target if it exists
	Proc                  // the new PID namespace's processes, read-only
	Terminals             // pseudo-terminals of the command's own
	Link                  // a symbolic link to Sources[0], unless the target exists
)

// Encode returns the plan as a helper reads it.
func (p Plan) Encode() []byte {
	var c codec
	c.plan(&p)
	return c.data
}

func readPlan(from io.Reader) (Plan, error) {
	var p Plan
	data, err := io.ReadAll(from)
	c := codec{data: data, reading: true}
	c.plan(&p)
	if err != nil || c.short || len(p.Args) == 0 {
		return Plan{}, errors.New("the plan is cut short")
	}
	return p, nil
}

// A codec writes or reads, so that one list of fields serves both. The standard encoders import fmt.
type codec struct {
	data           []byte
	reading, short bool
}

func (c *codec) plan(p *Plan) {
	list(c, &p.Args, c.text)
	list(c, &p.Env, c.text)
	c.text(&p.Dir)
	c.number(&p.Grace)
	list(c, &p.Mounts, func(m *Mount) {
		c.number((*uint64)(&m.Kind))
		c.text(&m.Target)
		list(c, &m.Sources, c.text)
	})
	list(c, &p.Ports, c.number)
	c.flag(&p.Landlock)
	c.number(&p.WriteAccess)
	c.number(&p.Caps)
	c.bytes(&p.Filter)
	c.number(&p.FilterFlags)
}

// number does without encoding/binary, whose imports would let other packages be initialised before this one.
func (c *codec) number(n *uint64) {
	const size = 8
	if !c.reading {
		for i := range size {
			c.data = append(c.data, byte(*n>>(8*i)))
		}
		return
	}
	*n = 0
	for i, b := range c.take(size) {
		*n |= uint64(b) << (8 * i)
	}
}

func (c *codec) take(n uint64) (field []byte) {
	c.short = c.short || n > uint64(len(c.data))
	if !c.short {
		field = c.data[:n]
		c.data = c.data[n:]
	}
	return field
}

func (c *codec) flag(b *bool) {
	var n uint64
	if *b {
		n = 1
	}
	c.number(&n)
	*b = n == 1
}

func (c *codec) bytes(b *[]byte) {
	n := uint64(len(*b))
	c.number(&n)
	if c.reading {
		*b = c.take(n)
	} else {
		c.data = append(c.data, *b...)
	}
}

func (c *codec) text(s *string) {
	b := []byte(*s)
	c.bytes(&b)
	if c.reading { // plans that are being written may share their lists
		*s = string(b)
	}
}

func list[T any](c *codec, items *[]T, item func(*T)) {
	n := uint64(len(*items))
	c.number(&n)
	if c.reading {
		*items = make([]T, n)
	}
	for i := range *items {
		item(&(*items)[i])
	}
}
