/*
 * option_values.h: the parsers of options' values.
 */
#ifndef CHC_REMOTE_OPTION_VALUES_H
#define CHC_REMOTE_OPTION_VALUES_H

/* Stores the value in its field of Options. Returns NULL, or a hint if the value is bad. */
typedef const char *OptionParser(const char *value, void *field);

OptionParser parse_verbatim, parse_name, parse_query, parse_boolean, parse_timeout;
OptionParser parse_hosts, parse_ports, parse_compression, parse_settings, parse_write_mode;
OptionParser parse_keepalive_time, parse_keepalive_count;
OptionParser parse_secure, parse_tls_version, parse_file, parse_root_file;

/* In lower case, and without spaces around it. */
char *folded(const char *value);

#endif
