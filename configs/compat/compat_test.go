package compat_test

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"sync-agent/configs"
	"sync-agent/configs/compat"
	"sync-agent/state/entry"
)

// secret must be in no output and no message.
const secret = "hunter2${HOME}"

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func convert(flags configs.Flags, dialect compat.Dialect) (string, error) {
	conversion, err := configs.Convert(flags, dialect)
	if err != nil {
		return "", err
	}
	return conversion.String(), nil
}

// example is an input, and either lines of its translation or a part of its refusal.
type example struct {
	set     []string
	want    string // "key: value" lines; a remote's start with its name and a dot, and ~ is unset
	refusal string
}

// check converts, with TOOL standing for dir in what is wanted.
func (e example) check(t *testing.T, dir string, flags configs.Flags, err error) {
	t.Helper()
	var text string
	if err == nil {
		text, err = convert(flags, "")
	}
	if err != nil {
		text = entry.Explain(err)
	}
	if strings.Contains(text, "hunter2") {
		t.Errorf("the secret is shown in:\n%s", text)
	}
	if e.refusal != "" {
		if entry.CureOf(err) == "" || !strings.Contains(text, e.refusal) {
			t.Errorf("want the refusal %q with a cure, got:\n%s", e.refusal, text)
		}
		return
	}
	if err != nil {
		t.Fatalf("it is refused: %s", text)
	}
	var document struct {
		Top     map[string]any `yaml:",inline"`
		Remotes map[string]map[string]any
		Jobs    []map[string]any
	}
	var want map[string]any
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		t.Fatal(err)
	}
	lines := strings.NewReplacer("\t", "", "TOOL", dir).Replace(e.want)
	if err := yaml.Unmarshal([]byte(lines), &want); err != nil || len(want) == 0 {
		t.Fatalf("bad example: %v", err)
	}
	for key, value := range want {
		got := document.Jobs[0][key]
		if remote, name, dotted := strings.Cut(key, "."); dotted {
			got = document.Remotes[remote][name]
		} else if got == nil {
			got = document.Top[key]
		}
		if !reflect.DeepEqual(got, value) {
			t.Errorf("%s is %v, want %v", key, got, value)
		}
	}
}

func checkFiles(t *testing.T, name, text string, examples map[string]example) {
	for title, e := range examples {
		t.Run(title, func(t *testing.T) {
			dir := t.TempDir()
			e.check(t, dir, configs.Flags{File: write(t, filepath.Join(dir, name), text), Set: e.set}, nil)
		})
	}
}

func load(t *testing.T, flags configs.Flags) *configs.Config {
	t.Helper()
	flags.StateDir = "/state"
	config, err := configs.Load(flags)
	if err != nil {
		t.Fatal(entry.Explain(err))
	}
	return config
}

func TestAConvertedFileIsTheSameJob(t *testing.T) {
	t.Setenv("DESTINATION_ACCESS_KEY_ID", "the-id")
	t.Setenv("DESTINATION_SECRET_ACCESS_KEY", secret)
	dir := t.TempDir()
	flags := configs.Flags{
		File:     write(t, filepath.Join(dir, "conf", "config.ini"), cosConfig),
		Endpoint: "http://127.0.0.1:9",
		Excludes: []string{"*.o"},
		Set: []string{
			"common.cosPath=/007/${USER}: #x/",
			"migrateLocal.excludes=/srv/files/null;/srv/files/$${A}",
			"common.executeTimeWindow=22:00,6:00",
		},
	}
	text, err := convert(flags, "")
	if err != nil {
		t.Fatal(err)
	}
	direct := load(t, flags)
	converted := load(t, configs.Flags{File: write(t, filepath.Join(t.TempDir(), "ours.yaml"), text)})
	if !reflect.DeepEqual(direct.Jobs, converted.Jobs) || !reflect.DeepEqual(direct.Agent, converted.Agent) {
		t.Errorf("the file gives\n%+v\nand its conversion\n%+v", direct.Jobs, converted.Jobs)
	}
	if to := direct.Jobs[0].To; to.Prefix != "007/${USER}: #x/" || to.Remote.SecretAccessKey != secret {
		t.Errorf("text was changed on the way: %+v", to)
	}
}

func TestOurOwnSettingsBeatATranslation(t *testing.T) {
	file := write(t, filepath.Join(t.TempDir(), "config.ini"), cosConfig)
	set := []string{"overwrite=safe", "common.cosPath=/x", "remotes.destination.region=r"}
	job := load(t, configs.Flags{File: file, Set: set}).Jobs[0]
	if job.Overwrite != "safe" || job.To.Prefix != "x/" || job.To.Remote.Region != "r" {
		t.Errorf("got %+v", job)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	encode := func(encoder interface{ String(string) (string, error) }) func(string) string {
		return func(text string) string {
			encoded, err := encoder.String(text)
			if err != nil {
				t.Fatal(err)
			}
			return encoded
		}
	}
	replace := func(pattern, with string) func(string) string {
		return func(text string) string { return regexp.MustCompile(pattern).ReplaceAllString(text, with) }
	}
	ways := map[string]func(string) string{
		"BOM":              encode(unicode.UTF8BOM.NewEncoder()),
		"UTF-16":           encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()),
		"GBK comments":     encode(simplifiedchinese.GBK.NewEncoder()),
		"CRLF":             replace(`\n`, "\r\n"),
		"trailing spaces":  replace(`\n`, " \t\n"),
		"blank lines":      replace(`\n`, "\n\n\u00a0\n\u3000\n\t\n"),
		"indented":         replace(`(?m)^`, "  "),
		"spaced":           replace(`(?m)^([\w.]+) ?(=|: )`, "$1  $2  "),
		"quoted":           replace(`(?m)^([\w. ]+(=|: ))(.+)$`, `$1"$3"`),
		"no final newline": strings.TrimSpace,
		"upper case": func(text string) string {
			words := regexp.MustCompile(`(?m)^\[?[\w.]+|\b(on|off|true|transfer|migrateLocal)$`)
			return words.ReplaceAllStringFunc(text, strings.ToUpper)
		},
	}
	for format, text := range map[string]string{"COS": cosConfig, "Osstransfer": osstransferConfig} {
		file := filepath.Join(t.TempDir(), "saved.txt")
		clean := load(t, configs.Flags{File: write(t, file, text)})
		for name, save := range ways {
			t.Run(format+" "+name, func(t *testing.T) {
				saved := load(t, configs.Flags{File: write(t, file, save(text))})
				if !reflect.DeepEqual(saved.Jobs, clean.Jobs) {
					t.Errorf("got\n%+v\nwant\n%+v", saved.Jobs, clean.Jobs)
				}
			})
		}
	}
}

func TestMistakesInAFile(t *testing.T) {
	for text, refusal := range map[string]string{
		cosConfig + "exclude=/srv/files/a": `migrateLocal.exclude is not a setting; ` +
			`did you mean "migrateLocal.excludes"`,
		cosConfig + "[common]\nexcludes=/srv/files/a":        `did you mean "migrateLocal.excludes"`,
		cosConfig + "[migrateLocl]\nexcludes=/srv/files/a":   `did you mean "migrateLocal.excludes"`,
		"cosPath=/x\n" + cosConfig:                           `did you mean "common.cosPath"`,
		cosConfig + "localPath=/srv/other":                   "migrateLocal.localPath is set twice",
		cosConfig + "excludes=/srv/files/a # 私人":             "ends in a comment",
		cosConfig + "[common]\nstorageClass=Archive ; cheap": "ends in a comment",
		cosConfig + "excludes=/srv/files/\xcb\xbd\xc8\xcb":   "excludes is not in UTF-8",
		cosConfig + "[common\n":                              `close each "["`,
		"[common]\n\ntoken hunter2\n":                        "line 3",
		cosConfig + "[common]\ntoken hunter2=x":              "common.token... is not a setting",
		"des.secret.key :hunter2\njobType: transfer": `line 1: des.secret.key is not followed by a colon and a space; ` +
			`write "des.secret.key: VALUE"`,
		"jobType: transfer\ndes.prefix：a":        "line 2",
		"jobType: transfer\n sourceType: s3file": "line 2",
		osstransferConfig + "dest.prefix: a": `line 15: dest.prefix is not a setting; ` +
			`did you mean "des.prefix"`,
		osstransferConfig + "des:\n  bucket: other":           "des.bucket is set twice",
		osstransferConfig + "urlType: [onlyUrl]":              `line 15: expected "key: value"`,
		osstransferConfig + "urlType: ${COMPAT_NO_SUCH_NAME}": "uses ${COMPAT_NO_SUCH_NAME}",
		"<configuration/>": "agent distcp --config",
		"jobs: []":         "is not another tool's config",
	} {
		example{refusal: refusal}.check(t, "", configs.Flags{File: write(t, filepath.Join(t.TempDir(), "file"), text)}, nil)
	}
}
