package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	kerberos "github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"

	"sync-agent/state/entry"
)

const kerberosCure = "run kinit, with KRB5CCNAME=FILE:PATH set for both it and the agent"

// kerberosClient reads the ticket cache anew, so that each new session has the latest ticket.
func kerberosClient(nameNodePrincipal string) (*kerberos.Client, error) {
	fail := func(err error, cure string) error {
		return &entry.Failure{Class: entry.ThisEndpoint, Err: fmt.Errorf("the cluster asks for Kerberos: %w", err), Cure: cure}
	}
	if nameNodePrincipal == "" {
		return nil, fail(errors.New("dfs.namenode.kerberos.principal is not set"), "copy the cluster's hdfs-site.xml to HADOOP_CONF_DIR")
	}
	settings, err := config.Load(cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf"))
	if settings == nil { // with settings, the error is only about a directive that was passed over
		return nil, fail(err, "check /etc/krb5.conf, or the file that KRB5_CONFIG names")
	}
	file := cmp.Or(os.Getenv("KRB5CCNAME"), fmt.Sprintf("/tmp/krb5cc_%d", os.Getuid()))
	tickets, err := loadTickets(strings.TrimPrefix(file, "FILE:"))
	if err != nil {
		return nil, fail(err, kerberosCure)
	}
	client, err := kerberos.NewFromCCache(tickets, settings)
	if err != nil {
		return nil, fail(err, kerberosCure)
	}
	return client, nil
}

// loadTickets survives a cache that is cut short, as while kinit writes it. The parser checks no length.
func loadTickets(file string) (tickets *credentials.CCache, err error) {
	defer func() {
		if recover() != nil {
			err = fmt.Errorf("%s is not a whole ticket cache", file)
		}
	}()
	return credentials.LoadCCache(file)
}
