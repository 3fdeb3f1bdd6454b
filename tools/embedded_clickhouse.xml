<!-- Both the configuration and the users of the embedded ClickHouse. -->
<clickhouse>
    <users_config>config.xml</users_config>
    <timezone>UTC</timezone>
    <query_log><database>system</database><table>query_log</table></query_log>
    <remote_servers>
        <here><shard><replica><host>127.0.0.1</host><port from_env="OWN_TCP_PORT"/></replica></shard></here>
        <pair>
            <shard><replica><host>127.0.0.1</host><port from_env="OWN_TCP_PORT"/></replica></shard>
            <shard><replica><host>127.0.0.1</host><port from_env="PARTNER_TCP_PORT"/></replica></shard>
        </pair>
    </remote_servers>

    <profiles>
        <default/>
        <readonly><readonly>1</readonly></readonly>
        <!-- Settings that would each make an answer wrong or unreadable. -->
        <hostile>
            <limit>3</limit>
            <offset>1</offset>
            <max_result_rows>100000</max_result_rows>
            <result_overflow_mode>break</result_overflow_mode>
            <use_query_cache>1</use_query_cache>
            <apply_deleted_mask>0</apply_deleted_mask>
            <apply_patch_parts>0</apply_patch_parts>
            <dialect>kusto</dialect>
            <output_format_native_encode_types_in_binary_format>1</output_format_native_encode_types_in_binary_format>
            <output_format_native_write_json_as_string>1</output_format_native_write_json_as_string>
            <output_format_native_use_flattened_dynamic_and_json_serialization>1</output_format_native_use_flattened_dynamic_and_json_serialization>
        </hostile>
        <!-- Reads the cluster "here" over the network. -->
        <far><readonly>1</readonly><prefer_localhost_replica>0</prefer_localhost_replica></far>
        <!-- Answers from the shards that are left. -->
        <skipping><skip_unavailable_shards>1</skip_unavailable_shards></skipping>
        <skipping_readonly><profile>skipping</profile><readonly>1</readonly></skipping_readonly>
        <old_analyzer><enable_analyzer>0</enable_analyzer><final>1</final></old_analyzer>
        <limited_readonly><readonly>1</readonly><limit>3</limit></limited_readonly>
        <!-- As in ClickHouse Cloud, where a service keeps the defaults of the version that it was created with. -->
        <pinned><compatibility>25.3</compatibility></pinned>
        <pinned_readonly><profile>pinned</profile><readonly>1</readonly></pinned_readonly>
        <unchecked><readonly>1</readonly><decimal_check_overflow>0</decimal_check_overflow></unchecked>
        <null_sums><readonly>1</readonly><aggregate_functions_null_for_empty>1</aggregate_functions_null_for_empty></null_sums>
        <!-- Settings that add packets or change blocks, but no answer. -->
        <chatty>
            <send_logs_level>trace</send_logs_level>
            <extremes>1</extremes>
            <max_block_size>7</max_block_size>
            <low_cardinality_allow_in_native_format>0</low_cardinality_allow_in_native_format>
            <constraints><network_compression_method><readonly/></network_compression_method></constraints>
        </chatty>
        <!-- Settings that change what an expression, join or aggregate means. -->
        <contrary>
            <join_use_nulls>1</join_use_nulls>
            <join_default_strictness>ANY</join_default_strictness>
            <any_join_distinct_right_table_keys>1</any_join_distinct_right_table_keys>
            <transform_null_in>1</transform_null_in>
            <session_timezone>Pacific/Chatham</session_timezone>
            <cast_keep_nullable>1</cast_keep_nullable>
            <data_type_default_nullable>1</data_type_default_nullable>
            <aggregate_functions_null_for_empty>1</aggregate_functions_null_for_empty>
            <empty_result_for_aggregation_by_empty_set>1</empty_result_for_aggregation_by_empty_set>
            <group_by_use_nulls>1</group_by_use_nulls>
            <count_distinct_implementation>uniq</count_distinct_implementation>
            <short_circuit_function_evaluation>disable</short_circuit_function_evaluation>
            <prefer_column_name_to_alias>1</prefer_column_name_to_alias>
            <enable_positional_arguments>0</enable_positional_arguments>
            <enable_extended_results_for_datetime_functions>1</enable_extended_results_for_datetime_functions>
            <date_time_overflow_behavior>throw</date_time_overflow_behavior>
            <date_time_output_format>iso</date_time_output_format>
            <least_greatest_legacy_null_behavior>1</least_greatest_legacy_null_behavior>
            <decimal_check_overflow>0</decimal_check_overflow>
            <output_format_decimal_trailing_zeros>1</output_format_decimal_trailing_zeros>
            <function_locate_has_mysql_compatible_argument_order>0</function_locate_has_mysql_compatible_argument_order>
            <splitby_max_substrings_includes_remaining_string>1</splitby_max_substrings_includes_remaining_string>
            <bool_true_representation>yes</bool_true_representation>
            <bool_false_representation>no</bool_false_representation>
            <cast_ipv4_ipv6_default_on_conversion_error>1</cast_ipv4_ipv6_default_on_conversion_error>
            <output_format_json_quote_64bit_integers>1</output_format_json_quote_64bit_integers>
            <min_count_to_compile_expression>0</min_count_to_compile_expression>
            <min_count_to_compile_aggregate_expression>0</min_count_to_compile_aggregate_expression>
            <min_count_to_compile_sort_description>0</min_count_to_compile_sort_description>
        </contrary>
        <contrary_readonly><profile>contrary</profile><readonly>1</readonly></contrary_readonly>
    </profiles>
    <quotas><default/></quotas>

    <users>
        <default><password/><profile>default</profile></default>
        <trusted><no_password/><profile>default</profile></trusted>
        <app><password>secret</password><profile>default</profile></app>
        <tenant>
            <password>secret</password><profile>default</profile>
            <databases><chc_fdw_test><t><filter>id = 1</filter></t></chc_fdw_test></databases>
        </tenant>
        <writer>
            <password>secret</password><profile>default</profile>
            <grants><query>GRANT SELECT, INSERT, ALTER UPDATE, ALTER DELETE, TRUNCATE ON chc_fdw_test.*</query></grants>
        </writer>
        <pinned><password>secret</password><profile>pinned</profile></pinned>
        <pinned_reader><password>secret</password><profile>pinned_readonly</profile></pinned_reader>
        <reader><password>secret</password><profile>readonly</profile></reader>
        <hostile><password>secret</password><profile>hostile</profile></hostile>
        <limited><password>secret</password><profile>limited_readonly</profile></limited>
        <far><password>secret</password><profile>far</profile></far>
        <skipping><password>secret</password><profile>skipping</profile></skipping>
        <skipping_reader><password>secret</password><profile>skipping_readonly</profile></skipping_reader>
        <old><password>secret</password><profile>old_analyzer</profile></old>
        <unchecked><password>secret</password><profile>unchecked</profile></unchecked>
        <nulls><password>secret</password><profile>null_sums</profile></nulls>
        <chatty><password>secret</password><profile>chatty</profile></chatty>
        <contrary><password>secret</password><profile>contrary</profile></contrary>
        <contrary_reader><password>secret</password><profile>contrary_readonly</profile></contrary_reader>
    </users>
</clickhouse>
