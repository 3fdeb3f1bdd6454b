<!-- Both the configuration and the users of the embedded ClickHouse. -->
<clickhouse>
    <users_config>config.xml</users_config>
    <timezone>UTC</timezone>
    <query_log><database>system</database><table>query_log</table></query_log>
    <remote_servers>
        <here><shard><replica><host>127.0.0.1</host><port from_env="OWN_TCP_PORT"/></replica></shard></here>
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
        <old_analyzer><enable_analyzer>0</enable_analyzer><final>1</final></old_analyzer>
        <limited_readonly><readonly>1</readonly><limit>3</limit></limited_readonly>
        <null_sums><readonly>1</readonly><aggregate_functions_null_for_empty>1</aggregate_functions_null_for_empty></null_sums>
        <!-- Settings that add packets or change blocks, but no answer. -->
        <chatty>
            <send_logs_level>trace</send_logs_level>
            <extremes>1</extremes>
            <max_block_size>7</max_block_size>
            <low_cardinality_allow_in_native_format>0</low_cardinality_allow_in_native_format>
            <constraints><network_compression_method><readonly/></network_compression_method></constraints>
        </chatty>
    </profiles>
    <quotas><default/></quotas>

    <users>
        <default><password/><profile>default</profile></default>
        <trusted><no_password/><profile>default</profile></trusted>
        <app><password>secret</password><profile>default</profile></app>
        <reader><password>secret</password><profile>readonly</profile></reader>
        <hostile><password>secret</password><profile>hostile</profile></hostile>
        <limited><password>secret</password><profile>limited_readonly</profile></limited>
        <far><password>secret</password><profile>far</profile></far>
        <old><password>secret</password><profile>old_analyzer</profile></old>
        <nulls><password>secret</password><profile>null_sums</profile></nulls>
        <chatty><password>secret</password><profile>chatty</profile></chatty>
    </users>
</clickhouse>
