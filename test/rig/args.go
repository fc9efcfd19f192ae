package rig

import (
	"slices"
	"strings"
)

// RemoteFlags define a remote of that name.
func RemoteFlags(name string, target Target) []string {
	setting := "remotes." + name
	return []string{"-D", setting + ".endpoint=" + target.Endpoint(), "-D", setting + ".provider=" + target.Provider()}
}

// CopyArgs are the given arguments, and then those of a copy from the folder p of one bucket to the folder q
// of another. Each bucket is reached through a target of its own: as the remote "old" and the remote "new".
func CopyArgs(from Target, source *Bucket, to Target, destination *Bucket, args ...string) []string {
	ends := []string{"old://" + source.Name + "/p", "new://" + destination.Name + "/q"}
	return slices.Concat(args, RemoteFlags("old", from), RemoteFlags("new", to), ends)
}

// WriteList puts a list of URLs or paths in the home, in place of the last, and returns it as a source.
func (a *Agent) WriteList(lines ...string) string {
	a.t.Helper()
	return "urls:" + a.WriteFile("list.txt", strings.Join(lines, "\n")+"\n")
}
