package compat

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"sync-agent/state/entry"
	"sync-agent/state/entry/lazyregexp"
)

// YAML is the document with its secrets in it, to be loaded and never shown.
func (t *Translation) YAML() (string, error) { return marshal(t.Document, nil) }

// Printable is the document with variables in place of its secrets, under a comment that names them.
func (t *Translation) Printable() (*Conversion, error) {
	printed := &Conversion{About: []string{"Translated from " + entry.Printable(t.Origin) + "."}}
	if t.ListOnly {
		printed.About = append(printed.About, "It has no destination: run it with agent list --config FILE.")
	}
	return printed, printed.setConfig(t.Document)
}

// setConfig makes the document the body, with variables in place of its secrets.
func (c *Conversion) setConfig(document Document) (err error) {
	references := map[string]bool{}
	replace := func(secret *Secret, variable string) {
		if secret.IsZero() {
			return
		}
		c.About = append(c.About, fmt.Sprintf("Set the variable %s to the value of %s.", variable, entry.Printable(secret.key)))
		secret.value = "${" + variable + "}"
		references[secret.value] = true
	}
	document.Remotes = maps.Clone(document.Remotes)
	for _, name := range slices.Sorted(maps.Keys(document.Remotes)) {
		remote := document.Remotes[name]
		prefix := variablePrefix(name)
		replace(&remote.AccessKeyID, prefix+"_ACCESS_KEY_ID")
		replace(&remote.SecretAccessKey, prefix+"_SECRET_ACCESS_KEY")
		replace(&remote.SessionToken, prefix+"_SESSION_TOKEN")
		replace(&remote.ExternalID, prefix+"_EXTERNAL_ID")
		document.Remotes[name] = remote
	}
	c.Body, err = marshal(document, references)
	return err
}

// variablePrefix starts the names of a remote's variables, which have no dash, and no digit in front.
func variablePrefix(remote string) string {
	prefix := strings.ToUpper(strings.ReplaceAll(remote, "-", "_"))
	if unicode.IsDigit(rune(prefix[0])) {
		return "_" + prefix
	}
	return prefix
}

var reference = lazyregexp.New(`\$\{[A-Za-z_]\w*\}`)

// marshal keeps text that looks like a variable from being read as one, except for the references.
func marshal(document Document, references map[string]bool) (string, error) {
	var root yaml.Node
	if err := root.Encode(document); err != nil {
		return "", err
	}
	escapeVariables(&root, references)
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(&root); err != nil {
		return "", err
	}
	if err := encoder.Close(); err != nil {
		return "", err
	}
	return text.String(), nil
}

func escapeVariables(node *yaml.Node, except map[string]bool) {
	if !except[node.Value] {
		node.Value = reference.ReplaceAllString(node.Value, "$$$0")
	}
	for _, child := range node.Content {
		escapeVariables(child, except)
	}
}
