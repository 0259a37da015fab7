package proxy

import (
	"context"
	"io"
	"net/netip"
	"os"
	"path"
	"strings"

	"golang.org/x/net/dns/dnsmessage"

	"bungyo/internal/base/host"
)

// standIns has an address for each allowed name. It is set aside for benchmarks, and leads nowhere.
// No lookup leaves the machine until the command connects to an allowed name.
var standIns = netip.MustParsePrefix("198.18.0.0/16")

// ServeNames answers the DNS queries that arrive on conn, one in each read, until it or the proxy is closed.
func (p *Proxy) ServeNames(conn io.ReadWriteCloser) {
	defer conn.Close()
	defer context.AfterFunc(p.ctx, func() { conn.Close() })()
	packet := make([]byte, 4096)
	for {
		n, err := conn.Read(packet)
		if err != nil {
			return
		}
		var query dnsmessage.Message
		if query.Unpack(packet[:n]) != nil || len(query.Questions) != 1 {
			continue
		}
		reply := p.answer(query.ID, query.Questions[0])
		if packed, err := reply.Pack(); err == nil {
			_, _ = conn.Write(packed) // the next read meets the error again
		}
	}
}

func (p *Proxy) answer(id uint16, question dnsmessage.Question) dnsmessage.Message {
	reply := dnsmessage.Message{
		Header:    dnsmessage.Header{ID: id, Response: true, Authoritative: true, RecursionAvailable: true},
		Questions: []dnsmessage.Question{question},
	}
	address, found := p.addressOf(host.Canonical(question.Name.String()))
	switch {
	case !found:
		reply.RCode = dnsmessage.RCodeNameError
	case question.Type == dnsmessage.TypeA:
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET},
			Body:   &dnsmessage.AResource{A: address},
		}}
	}
	return reply
}

func (p *Proxy) addressOf(name string) (address [4]byte, found bool) {
	ownName, _ := os.Hostname() // without one, no lookup is for it
	switch {
	case name == host.Local || name == host.Canonical(ownName):
		return [4]byte{127, 0, 0, 1}, true
	case !host.IsSingle(name) || !p.Admit(Destination{Host: name}):
		return address, false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for standIn := standIns.Addr().Next(); standIns.Contains(standIn); standIn = standIn.Next() {
		if taken := p.names[standIn]; taken == "" || taken == name {
			p.names[standIn] = name
			return standIn.As4(), true
		}
	}
	return address, false
}

// isReserved reports whether a name leads to no host outside the sandbox either. Tests use such names to see a
// lookup fail, so they are not refusals.
func isReserved(name string) bool {
	last := strings.TrimPrefix(path.Ext("."+name), ".")
	return last == "invalid" || last == "example" || last == "arpa"
}
