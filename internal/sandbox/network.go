package sandbox

import (
	"cmp"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/base/host"
	"bungyo/internal/sandbox/proxy"
)

// namespaceProxyPort is the proxy's port in a command's own network namespace. The kernel gives out lower ones.
const namespaceProxyPort = 61080

// downloadedMark is the file in a view's Scratch that says that a command has had the network.
const downloadedMark = "downloaded"

// Downloaded reports whether a command may have installed something from the network since the view was reset.
func (v View) Downloaded() bool { return disk.Exists(v.Scratch, downloadedMark) }

// DownloadedSince reports whether a command that ended since then may have.
func (v View) DownloadedSince(then time.Time) bool {
	mark, err := os.Stat(filepath.Join(v.Scratch, downloadedMark))
	return err == nil && !mark.ModTime().Before(then)
}

// Proxy returns the way to the hosts that these entries of allow_hosts name, for requests of bungyo's own.
func (s *Sandbox) Proxy(hosts []string) (*proxy.Proxy, error) {
	policy, err := proxy.NewPolicy(hosts, s.registries())
	if err != nil {
		return nil, err
	}
	return proxy.New(proxy.Options{Policy: policy, Upstream: s.user().proxySettings().ProxyFunc(), Resolve: s.options.Resolve}), nil
}

// filtered reports whether the command reaches only the destinations that it is allowed.
func (j *job) filtered() bool { return j.support.Tier != None && !j.command.Network }

// offline reports whether the command is not expected to reach any other machine.
func (j *job) offline() bool { return j.filtered() && !j.command.Online && !j.policy.LeavesMachine() }

// startProxy makes the command's only way out. In the Full tier, it gets its listener once the box has a network.
func (j *job) startProxy() (err error) {
	if j.options.Seal != nil { // any server could have another version of the repository
		j.command.Hosts = nil
	}
	j.policy, err = proxy.NewPolicy(j.command.Hosts, j.registries)
	if err != nil || !j.filtered() {
		return err
	}
	upstream := j.user.proxySettings()
	j.proxy = proxy.New(proxy.Options{Policy: j.policy, Upstream: upstream.ProxyFunc(), Resolve: j.options.Resolve})
	j.cleanups = append(j.cleanups, func() error { j.proxy.Close(); return nil })
	j.proxyPort = namespaceProxyPort
	if j.support.Tier == Full {
		return j.replaceNameServers()
	}
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return err
	}
	j.proxyPort = listener.Addr().(*net.TCPAddr).AddrPort().Port()
	j.proxy.Serve(listener)
	return nil
}

// replaceNameServers sends the command's lookups to its own loopback, where the proxy answers them.
func (j *job) replaceNameServers() error {
	const settings = "/etc/resolv.conf"
	if !disk.Exists(settings) { // resolvers then ask loopback anyway
		return nil
	}
	own := j.scratch("resolv.conf")
	j.rules = append(j.rules, rule{abspath.Resolve(settings), readable, []string{own}})
	if disk.Exists(own) { // rewriting it would make some file systems flush it
		return nil
	}
	return os.WriteFile(own, []byte("nameserver 127.0.0.1\n"), 0o644)
}

func (u *user) proxySettings() *httpproxy.Config {
	setting := func(name string) string { return cmp.Or(u.env[name], u.env[strings.ToUpper(name)]) }
	return &httpproxy.Config{
		HTTPProxy:  cmp.Or(setting("http_proxy"), setting("all_proxy")),
		HTTPSProxy: cmp.Or(setting("https_proxy"), setting("all_proxy")),
		NoProxy:    setting("no_proxy"),
	}
}

// replaceProxyVariables puts bungyo's proxy in place of the user's. On Linux, connections reach it without them, so
// they are set only where they are expected: a test that mocks HTTP can fail if it finds a proxy.
func (j *job) replaceProxyVariables() {
	if !j.filtered() {
		return
	}
	maps.DeleteFunc(j.env, func(name, _ string) bool {
		return slices.Contains([]string{"http_proxy", "https_proxy", "all_proxy"}, strings.ToLower(name))
	})
	users := j.user.proxySettings()
	unredirected := j.support.unsupervised && !j.offline()
	needed := unredirected || j.support.Tier == Seatbelt
	expected := j.command.Online || users.HTTPProxy != "" || users.HTTPSProxy != ""
	if !needed && !expected {
		return
	}
	port := strconv.Itoa(int(j.proxyPort))
	for _, name := range []string{"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"} {
		j.env[name] = "http://127.0.0.1:" + port
	}
	for _, name := range []string{"no_proxy", "NO_PROXY"} {
		j.env[name] = "localhost,127.0.0.1,::1"
	}
}

// noteNetworkUse records, once a command has ended, what the box has reached and was refused since the one before.
// It returns [Result.Connected].
func (j *job) noteNetworkUse() (connected bool, err error) {
	unconfinedDownload := j.support.Tier == None && j.command.Online
	use := proxy.Use{Downloaded: j.command.Network || unconfinedDownload, Connected: j.command.Network}
	if j.proxy != nil {
		use = j.proxy.TakeUse()
	}
	for _, d := range use.Refused {
		// A test may poll a port until its own server is up.
		if _, own := j.ownPorts.Load(d.Port); !own || d.Host != host.Local {
			j.refused.add(j.hostRefusal(d))
		}
	}
	if !use.Downloaded {
		return use.Connected, nil
	}
	return use.Connected, os.WriteFile(j.scratch(downloadedMark), nil, 0o600)
}

func (j *job) hostRefusal(d proxy.Destination) Refusal {
	switch {
	case j.policy.IsRegistry(d):
		return missingEntry(RefusedRegistry, d.String(), host.Registries)
	case d.Host == host.Local:
		return missingEntry(RefusedService, d.String(), d.String())
	}
	return missingEntry(RefusedHost, d.String(), d.String())
}

// missingEntry returns the refusal of something that an entry of allow_hosts would allow.
func missingEntry(kind RefusalKind, subject, entry string) Refusal {
	return Refusal{Kind: kind, Subject: subject, Remedy: "--allow-hosts " + entry + " allows it", Entry: entry}
}
