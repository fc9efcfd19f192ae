package store

import (
	"cmp"
	"path"
	"strings"
	"sync"

	"sync-agent/state/entry"
)

const (
	contentTypeHeader = "Content-Type"
	unknownType       = "application/octet-stream"
	folderType        = "application/x-directory"
)

func contentType(e *entry.Entry) string {
	switch {
	case e.Path.IsDir():
		return folderType
	case e.Kind != entry.File:
		return unknownType
	}
	return TypeByName(e.Path)
}

// isUnknownType also knows the type that S3 gives an object that came without one.
func isUnknownType(contentType string) bool {
	return contentType == "" || contentType == unknownType || contentType == "binary/octet-stream"
}

// TypeByName gives a file's Content-Type. Package mime would read the host's tables, which differ from host to host.
func TypeByName(name entry.Path) string {
	return cmp.Or(typesByExtension()[strings.ToLower(path.Ext(string(name)))], unknownType)
}

var typesByExtension = sync.OnceValue(func() map[string]string {
	return map[string]string{
		// Pages, styles and scripts
		".html":        "text/html; charset=utf-8",
		".htm":         "text/html; charset=utf-8",
		".shtml":       "text/html; charset=utf-8",
		".css":         "text/css; charset=utf-8",
		".js":          "text/javascript; charset=utf-8",
		".mjs":         "text/javascript; charset=utf-8",
		".cjs":         "text/javascript; charset=utf-8",
		".xhtml":       "application/xhtml+xml",
		".xht":         "application/xhtml+xml",
		".json":        "application/json",
		".map":         "application/json",
		".jsonld":      "application/ld+json",
		".webmanifest": "application/manifest+json",
		".wasm":        "application/wasm",
		".atom":        "application/atom+xml",
		".rss":         "application/rss+xml",
		".rdf":         "application/rdf+xml",
		".xml":         "text/xml; charset=utf-8",
		".xsl":         "text/xml; charset=utf-8",
		".xslt":        "application/xslt+xml",

		// Text and data
		".txt":      "text/plain; charset=utf-8",
		".text":     "text/plain; charset=utf-8",
		".log":      "text/plain; charset=utf-8",
		".md":       "text/markdown; charset=utf-8",
		".markdown": "text/markdown; charset=utf-8",
		".csv":      "text/csv; charset=utf-8",
		".tsv":      "text/tab-separated-values; charset=utf-8",
		".ics":      "text/calendar; charset=utf-8",
		".vcf":      "text/vcard; charset=utf-8",
		".vtt":      "text/vtt; charset=utf-8",
		".ttl":      "text/turtle; charset=utf-8",
		".srt":      "application/x-subrip",
		".ttml":     "application/ttml+xml",
		".yaml":     "application/yaml",
		".yml":      "application/yaml",
		".toml":     "application/toml",
		".sql":      "application/sql",
		".geojson":  "application/geo+json",
		".gpx":      "application/gpx+xml",
		".kml":      "application/vnd.google-earth.kml+xml",
		".kmz":      "application/vnd.google-earth.kmz",
		".parquet":  "application/vnd.apache.parquet",
		".sqlite":   "application/vnd.sqlite3",
		".sqlite3":  "application/vnd.sqlite3",
		".dcm":      "application/dicom",
		".eml":      "message/rfc822",
		".mbox":     "application/mbox",

		// Documents
		".pdf":  "application/pdf",
		".ps":   "application/postscript",
		".eps":  "application/postscript",
		".ai":   "application/postscript",
		".rtf":  "application/rtf",
		".epub": "application/epub+zip",
		".doc":  "application/msword",
		".xls":  "application/vnd.ms-excel",
		".ppt":  "application/vnd.ms-powerpoint",
		".pps":  "application/vnd.ms-powerpoint",
		".vsd":  "application/vnd.visio",
		".docm": "application/vnd.ms-word.document.macroEnabled.12",
		".xlsm": "application/vnd.ms-excel.sheet.macroEnabled.12",
		".xlsb": "application/vnd.ms-excel.sheet.binary.macroEnabled.12",
		".pptm": "application/vnd.ms-powerpoint.presentation.macroEnabled.12",
		".docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
		".dotx": "application/vnd.openxmlformats-officedocument.wordprocessingml.template",
		".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
		".xltx": "application/vnd.openxmlformats-officedocument.spreadsheetml.template",
		".pptx": "application/vnd.openxmlformats-officedocument.presentationml.presentation",
		".ppsx": "application/vnd.openxmlformats-officedocument.presentationml.slideshow",
		".odt":  "application/vnd.oasis.opendocument.text",
		".ods":  "application/vnd.oasis.opendocument.spreadsheet",
		".odp":  "application/vnd.oasis.opendocument.presentation",
		".odg":  "application/vnd.oasis.opendocument.graphics",

		// Images and models
		".jpg":   "image/jpeg",
		".jpeg":  "image/jpeg",
		".jpe":   "image/jpeg",
		".jfif":  "image/jpeg",
		".pjp":   "image/jpeg",
		".pjpeg": "image/jpeg",
		".png":   "image/png",
		".apng":  "image/apng",
		".gif":   "image/gif",
		".webp":  "image/webp",
		".avif":  "image/avif",
		".heic":  "image/heic",
		".heif":  "image/heif",
		".jxl":   "image/jxl",
		".jp2":   "image/jp2",
		".svg":   "image/svg+xml",
		".tif":   "image/tiff",
		".tiff":  "image/tiff",
		".bmp":   "image/bmp",
		".ico":   "image/vnd.microsoft.icon",
		".psd":   "image/vnd.adobe.photoshop",
		".djvu":  "image/vnd.djvu",
		".dwg":   "image/vnd.dwg",
		".dxf":   "image/vnd.dxf",
		".xbm":   "image/x-xbitmap",
		".cr2":   "image/x-canon-cr2",
		".nef":   "image/x-nikon-nef",
		".gltf":  "model/gltf+json",
		".glb":   "model/gltf-binary",
		".stl":   "model/stl",
		".usdz":  "model/vnd.usdz+zip",

		// Sound
		".mp3":  "audio/mpeg",
		".m4a":  "audio/mp4",
		".aac":  "audio/aac",
		".ac3":  "audio/ac3",
		".flac": "audio/flac",
		".ogg":  "audio/ogg",
		".oga":  "audio/ogg",
		".opus": "audio/ogg",
		".wav":  "audio/wav",
		".aif":  "audio/x-aiff",
		".aiff": "audio/x-aiff",
		".wma":  "audio/x-ms-wma",
		".m3u":  "audio/mpegurl",

		// Video and streaming
		".mp4":  "video/mp4",
		".m4v":  "video/mp4",
		".webm": "video/webm",
		".ogv":  "video/ogg",
		".mov":  "video/quicktime",
		".mpg":  "video/mpeg",
		".mpeg": "video/mpeg",
		".mkv":  "video/x-matroska",
		".avi":  "video/x-msvideo",
		".wmv":  "video/x-ms-wmv",
		".flv":  "video/x-flv",
		".3gp":  "video/3gpp",
		".ts":   "video/mp2t",
		".m2ts": "video/mp2t",
		".m4s":  "video/iso.segment",
		".m3u8": "application/vnd.apple.mpegurl",
		".mpd":  "application/dash+xml",
		".mxf":  "application/mxf",

		// Fonts
		".woff":  "font/woff",
		".woff2": "font/woff2",
		".ttf":   "font/ttf",
		".otf":   "font/otf",
		".ttc":   "font/collection",
		".eot":   "application/vnd.ms-fontobject",

		// Archives and packages
		".zip":     "application/zip",
		".gz":      "application/gzip",
		".tgz":     "application/gzip",
		".zst":     "application/zstd",
		".bz2":     "application/x-bzip2",
		".xz":      "application/x-xz",
		".tar":     "application/x-tar",
		".7z":      "application/x-7z-compressed",
		".rar":     "application/vnd.rar",
		".jar":     "application/java-archive",
		".apk":     "application/vnd.android.package-archive",
		".deb":     "application/vnd.debian.binary-package",
		".rpm":     "application/x-rpm",
		".msi":     "application/x-msi",
		".dmg":     "application/x-apple-diskimage",
		".iso":     "application/x-iso9660-image",
		".torrent": "application/x-bittorrent",
		".sig":     "application/pgp-signature",
		".cer":     "application/pkix-cert",
		".crl":     "application/pkix-crl",
	}
})
