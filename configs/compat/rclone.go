package compat

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/ini.v1"

	"sync-agent/state/entry"
	"sync-agent/state/entry/lazyregexp"
	"sync-agent/syncer/store/s3"
)

const encryptedMark = "RCLONE_ENCRYPT_V0:"

var (
	iniSection = lazyregexp.New(`(?m)^\s*\[.+\]\s*$`)
	// rcloneType names a backend. COS Migration's types have a capital in them.
	rcloneType = lazyregexp.New(`(?m)^\s*type\s*[=:]\s*"?[a-z][a-z0-9 ]*"?\s*$`)
	cosTypeKey = lazyregexp.New(`(?im)^\W*\[\s*migrate\w+\s*\]`)
)

func isRcloneConfig(text string) bool {
	hasRemote := iniSection.MatchString(text) && rcloneType.MatchString(text) && !cosTypeKey.MatchString(text)
	return hasRemote || strings.Contains(text, "\n"+encryptedMark)
}

// The options of rclone's s3 backend, by what becomes of them.
var (
	rcloneTranslated = strings.Fields(`type provider env_auth access_key_id secret_access_key session_token profile region endpoint
		force_path_style acl requester_pays role_arn role_external_id role_session_name
		storage_class server_side_encryption sse_kms_key_id`)
	// These tuned rclone, worked around a server, or were for making buckets.
	rcloneIgnored = strings.Fields(`description location_constraint bucket_acl upload_cutoff chunk_size max_upload_parts copy_cutoff
		disable_checksum upload_concurrency leave_parts_on_error list_chunk list_version list_url_encode no_check_bucket no_head
		no_head_object memory_pool_flush_time memory_pool_use_mmap disable_http2 directory_markers use_multipart_etag
		use_unsigned_payload use_presigned_request use_data_integrity_protections might_gzip use_accept_encoding_gzip
		use_already_exists use_multipart_uploads use_x_id sign_accept_encoding sdk_log_mode use_arn_region role_session_duration
		download_url no_system_metadata`)
	// rcloneRefused have a cure each.
	rcloneRefused = map[string]string{
		"v2_auth":                  "the agent signs only with version 4",
		"sse_customer_algorithm":   noCustomerKeys,
		"sse_customer_key":         noCustomerKeys,
		"sse_customer_key_base64":  noCustomerKeys,
		"sse_customer_key_md5":     noCustomerKeys,
		"shared_credentials_file":  "remove it, and set AWS_SHARED_CREDENTIALS_FILE",
		"sts_endpoint":             "remove it, and set AWS_ENDPOINT_URL_STS",
		"use_dual_stack":           "remove it, and set AWS_USE_DUALSTACK_ENDPOINT=true",
		"use_accelerate_endpoint":  "remove it, and set endpoint = s3-accelerate.amazonaws.com",
		"directory_bucket":         "use a general purpose bucket",
		"versions":                 seeHistory,
		"version_at":               seeHistory,
		"version_deleted":          seeHistory,
		"decompress":               "remove it if objects may arrive as they are stored",
		"encoding":                 "remove it if keys may be the names as they are",
		"ibm_api_key":              "use HMAC keys",
		"ibm_resource_instance_id": "use HMAC keys",
	}
)

const (
	noCustomerKeys = "the agent cannot send a key of yours (SSE-C); use server_side_encryption, if the server's keys will do"
	seeHistory     = "remove it, and use agent history and agent restore --at"
)

// rcloneProviders are those that have a profile here. Any other is found out from its endpoint and its replies.
var rcloneProviders = map[string]string{
	"aws": "aws", "alibaba": "oss", "ceph": "ceph", "cloudflare": "r2", "digitalocean": "digitalocean", "gcs": "gcs",
	"hetzner": "hetzner", "huaweiobs": "obs", "minio": "minio", "qiniu": "qiniu", "seaweedfs": "seaweedfs",
	"tencentcos": "cos", "wasabi": "wasabi",
}

// convertRemotes leaves out, by name, each remote that it cannot translate whole.
func convertRemotes(path, text string) (*Conversion, error) {
	if strings.Contains(text, encryptedMark) {
		return nil, entry.Refusal(path+" is encrypted", "convert what rclone decrypts: rclone config show | agent config convert /dev/stdin")
	}
	file, err := readINI(path, text)
	if err != nil {
		return nil, err
	}
	conversion := &Conversion{About: []string{
		"Translated from rclone's " + entry.Printable(path) + ".",
		"Add jobs, or run: agent sync --config THIS_FILE SOURCE REMOTE://BUCKET/PREFIX",
	}}
	remotes := map[string]Remote{}
	for _, section := range file.Sections() {
		if len(section.Keys()) > 0 {
			conversion.addRemote(remotes, section)
		}
	}
	if len(remotes) == 0 {
		cause := path + " has no S3 remote that can be translated: " + strings.Join(conversion.Warnings, "; ")
		return nil, entry.Refusal(cause, "start from agent config init")
	}
	return conversion, conversion.setConfig(Document{Remotes: remotes})
}

func (c *Conversion) addRemote(remotes map[string]Remote, section *ini.Section) {
	theirName := entry.Printable(section.Name())
	in := newSettings(theirName, "")
	for _, key := range section.Keys() {
		in.set(key.Name(), key.Value(), in.file)
	}
	if backend := in.text("type"); backend != "s3" {
		c.warn("%s is left out: its type is %.32q, and not s3", theirName, backend)
		return
	}
	name := unusedName(section.Name(), remotes)
	remote := rcloneRemote(in, name)
	if in.err != nil {
		c.warn("%s is left out: %s", theirName, strings.TrimPrefix(entry.Explain(in.err), theirName+": "))
		return
	}
	for _, secret := range []*Secret{&remote.AccessKeyID, &remote.SecretAccessKey, &remote.SessionToken, &remote.ExternalID} {
		secret.key += " under [" + section.Name() + "]"
	}
	remotes[name] = remote
	if name != strings.ToLower(section.Name()) {
		c.warn("%s is named %s here", theirName, name)
	}
	if needs := rcloneJobSettings(in); len(needs) > 0 {
		c.warn("each job that writes to %s needs %s", name, strings.Join(needs, ", "))
	}
}

var notInName = lazyregexp.New(`[^a-z0-9_-]+`)

// unusedName also keeps the names of the remotes' variables apart.
func unusedName(theirs string, remotes map[string]Remote) string {
	base := cmp.Or(strings.Trim(notInName.ReplaceAllString(strings.ToLower(theirs), "-"), "-"), "remote")
	var taken []string
	for name := range remotes {
		taken = append(taken, variablePrefix(name))
	}
	name := base
	for n := 2; slices.Contains(taken, variablePrefix(name)) || reservedSchemes[name]; n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name
}

// reservedSchemes start other kinds of location.
var reservedSchemes = map[string]bool{"urls": true, "hdfs": true, "file": true, "http": true, "https": true}

func rcloneRemote(in *settings, name string) Remote {
	for _, key := range in.written() {
		isOff := containsFold([]string{"false", "off"}, in.text(key))
		if cure, refused := rcloneRefused[key]; refused && !isOff {
			in.refuse(key, "has no translation", cure)
		}
	}
	in.refuseUnknown(slices.Concat(rcloneTranslated, rcloneIgnored, slices.Collect(maps.Keys(rcloneRefused))))

	remote := Remote{Provider: rcloneProviders[strings.ToLower(in.text("provider"))]}
	if in.text("endpoint") != "" {
		remote = in.endpoint("endpoint", remote.Provider, true)
	}
	// Or the remote's name would choose the profile.
	if _, namesProvider := s3.LookupProvider(name); namesProvider && remote.Provider == "" {
		remote.Provider = s3.ProviderAt(remote.Endpoint)
	}
	switch region := in.text("region"); region {
	case "", "other-v4-signature":
	case "other-v2-signature":
		in.refuse("region", "asks for version 2 signatures", rcloneRefused["v2_auth"])
	default:
		remote.Region = region
	}
	if !in.enabled("force_path_style", true) {
		remote.Addressing = "virtual"
	}
	rcloneAccount(in, &remote)
	return remote
}

func rcloneAccount(in *settings, remote *Remote) {
	in.keys(remote, "access_key_id", "secret_access_key")
	remote.SessionToken = in.secret("session_token")
	if remote.AccessKeyID.IsZero() {
		// Without keys and env_auth, rclone signs nothing.
		remote.Anonymous = !in.enabled("env_auth", false)
		if !remote.Anonymous {
			remote.Profile = in.text("profile")
		}
	}
	// rclone writes "private" into most remotes. An object is private without it, and most of Amazon's buckets take no ACL.
	if acl := in.text("acl"); acl != "private" && acl != "default" {
		remote.ACL = acl
	}
	remote.RequesterPays = in.enabled("requester_pays", false)
	remote.RoleARN = in.text("role_arn")
	remote.ExternalID = in.secret("role_external_id")
	remote.RoleSessionName = in.text("role_session_name")
}

// rcloneJobSettings are the remote's options that belong to a job here.
func rcloneJobSettings(in *settings) (lines []string) {
	for _, names := range [][2]string{
		{"storage_class", "storageClass"}, {"server_side_encryption", "serverSideEncryption"}, {"sse_kms_key_id", "kmsKeyId"},
	} {
		if value := in.text(names[0]); value != "" {
			lines = append(lines, names[1]+": "+entry.Printable(value))
		}
	}
	return lines
}
