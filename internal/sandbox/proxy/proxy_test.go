package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"testing"

	"bungyo/internal/base/host"
)

func policy(t *testing.T, entries ...string) Policy {
	t.Helper()
	p, err := NewPolicy(entries, []Destination{{"mirror.example.com", 443}})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestWhatAnEntryAllows(t *testing.T) {
	for _, tt := range []struct {
		entry, destination string
		want               bool
	}{
		{"localhost:5432", "127.0.0.1:5432", true},
		{"127.0.0.1:5432", "[::1]:5432", true},
		{"localhost:5432", "[::ffff:127.0.0.2]:5432", true},
		{"localhost:5432", "localhost:5433", false},
		{" Example.COM. ", "example.com:22", true},
		{"https://example.com", "example.com:443", true},
		{"https://example.com", "example.com:80", false},
		{"example.com", "www.example.com:443", false},
		{"*.example.com", "a.b.example.com:443", true},
		{"*.example.com", "example.com:443", false},
		{"*.example.com", "badexample.com:443", false},
		{"*.0.2.1", "192.0.2.1:443", false},
		{"2001:db8::1", "[2001:DB8::1]:443", true},
		{"registries", "mirror.example.com:443", true},
		{"registries", "mirror.example.com:22", false},
		{"example.com", "mirror.example.com:443", false},
	} {
		d, err := Parse(tt.destination)
		if got := policy(t, tt.entry).Allows(d); err != nil || got != tt.want {
			t.Errorf("%q allows %s = %v (%v), want %v", tt.entry, tt.destination, got, err, tt.want)
		}
	}
}

func TestMalformedEntriesAreRefused(t *testing.T) {
	for _, entry := range []string{
		"", "*", "*example.com", "*.*.com", "a b", "localhost:0", "localhost:99999", "localhost:pg", ":80",
		"10.0.0.0/8", "https://example.com/path", "me@example.com", "registries:443",
	} {
		if p, err := NewPolicy([]string{entry}, nil); err == nil {
			t.Errorf("%q was read as %v", entry, p)
		}
	}
}

func TestAPatternIsNeverNotedAsARefusedHost(t *testing.T) {
	p := New(Options{}) // it allows nothing, so nothing is connected to
	for _, name := range []string{"*.com", "*", "*.example.com", "registries", "Registries.", "a,registries", "one.test"} {
		to := &url.URL{Scheme: "http", Host: name + ":443"}
		for _, method := range []string{http.MethodConnect, http.MethodGet} {
			p.handler().ServeHTTP(httptest.NewRecorder(), &http.Request{Method: method, URL: to})
		}
		if response, err := p.RoundTrip(&http.Request{URL: to}); err == nil {
			response.Body.Close()
			t.Errorf("a request for %s was made", to)
		}
		p.addressOf(host.Canonical(name))
	}
	if got, want := p.TakeUse().Refused, []Destination{{"one.test", 443}, {"one.test", 0}}; !slices.Equal(got, want) {
		t.Errorf("refused %v, want %v", got, want)
	}
}

func TestWhereAnAllowedNameMayLead(t *testing.T) {
	p := policy(t, "*.example.com", "10.9.9.9", "localhost:8443")
	own := []netip.Addr{netip.MustParseAddr("203.0.113.7")}
	for _, tt := range []struct {
		name, address string
		want          bool
	}{
		{"a.example.com:443", "203.0.113.1", true},
		{"a.example.com:443", "2001:db8::1", true},
		{"a.example.com:443", "203.0.113.7", false},
		{"a.example.com:443", "127.0.0.1", false},
		{"a.example.com:443", "::ffff:127.0.0.1", false},
		{"a.example.com:443", "0.0.0.0", false},
		{"a.example.com:443", "169.254.1.1", false},
		{"a.example.com:443", "fe80::1%eth0", false},
		{"a.example.com:443", "192.168.1.1", false},
		{"a.example.com:443", "100.64.0.1", false},
		{"a.example.com:443", "fd00::1", false},
		{"a.example.com:443", "10.9.9.9", true},
		{"a.example.com:8443", "127.0.0.1", true},
		{"mirror.example.com:443", "10.1.1.1", true},
		{"mirror.example.com:443", "127.0.0.1", false},
		{"mirror.example.com:443", "169.254.1.1", false},
	} {
		name, _ := Parse(tt.name) // each is well formed
		if got := p.allowsResolved(name, netip.MustParseAddr(tt.address), own); got != tt.want {
			t.Errorf("%s may lead to %s = %v, want %v", tt.name, tt.address, got, tt.want)
		}
	}
}

func TestSearchDomainsAreNotRefusals(t *testing.T) {
	p := New(Options{})
	for _, name := range []string{"api.example.com.corp.lan", "api.example.com", "api.example.com.lan", "1.0.0.10.in-addr.arpa"} {
		p.addressOf(name)
	}
	if got := p.TakeUse().Refused; !slices.Equal(got, []Destination{{Host: "api.example.com"}}) {
		t.Errorf("refused %v, want only the name itself", got)
	}
}

func TestTheUsersProxyIsUsedWithItsPassword(t *testing.T) {
	secure := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "tunnelled") }))
	defer secure.Close()
	users := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Proxy-Authorization") != "Basic bWU6cHc=":
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Method != http.MethodConnect:
			fmt.Fprint(w, "forwarded ", r.URL)
		default:
			client, _, _ := http.NewResponseController(w).Hijack()
			server, _ := net.Dial("tcp", secure.Listener.Addr().String())
			fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
			New(Options{}).relay(client, client, server)
		}
	}))
	defer users.Close()
	p := New(Options{
		Policy: policy(t, "example.com"),
		Upstream: func(*url.URL) (*url.URL, error) {
			return url.Parse("http://me:pw@" + users.Listener.Addr().String())
		},
		Resolve: func(context.Context, string) ([]netip.Addr, error) { return nil, errors.New("only the proxy knows") },
	})
	defer p.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p.Serve(listener)
	client := secure.Client()
	client.Transport.(*http.Transport).Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: listener.Addr().String()})
	for address, want := range map[string]string{
		"https://example.com":      "tunnelled",
		"http://example.com/a?b;c": "forwarded http://example.com/a?b;c",
		"http://other.example.com": "bungyo's sandbox: other.example.com:80 is not in allow_hosts\n",
	} {
		response, err := client.Get(address)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := io.ReadAll(response.Body); string(got) != want {
			t.Errorf("%s answered %q, want %q", address, got, want)
		}
		response.Body.Close()
	}
}
