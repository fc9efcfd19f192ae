package s3server

import (
	"fmt"
	"strings"
)

// nginxConfig changes no default but those without which no S3 client works: the Host header, which
// is signed, and the limit of 1 MiB on a body. It is one process, and so leaves no worker behind.
const nginxConfig = `daemon off;
master_process off;
pid nginx.pid;
events { worker_connections 2048; }
http {
	access_log off;
	client_body_temp_path body;
	proxy_temp_path proxy;
	fastcgi_temp_path fastcgi;
	uwsgi_temp_path uwsgi;
	scgi_temp_path scgi;
	client_max_body_size 0;
	server {
		%s;
		location / {
			proxy_pass %s;
			proxy_set_header Host $http_host;
		}
	}
}
`

// StartNginx runs a reverse proxy in front of a server's endpoint. The directives are added to its own.
func StartNginx(upstream, parent string, directives ...string) (*Server, error) {
	return start("nginx", parent, nil, func(l *launch) error { return l.nginx(upstream, directives...) })
}

func (l *launch) nginx(upstream string, directives ...string) error {
	listen := "listen " + l.address(0)
	if l.cert != nil {
		listen += fmt.Sprintf(" ssl; ssl_certificate %s; ssl_certificate_key %s", l.cert.File, l.cert.KeyFile)
	}
	server := strings.Join(append([]string{listen}, directives...), ";\n")
	config, err := l.writeFile("nginx.conf", fmt.Sprintf(nginxConfig, server, upstream))
	if err != nil {
		return err
	}
	return l.serve("nginx", "-p", l.dir, "-c", config, "-e", "stderr")
}
