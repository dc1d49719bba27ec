# Users build the bindings with Maven, go and cargo, and so do these tests. Here the C sources are
# only compiled, for the project's warnings and for clang-tidy.
if(SLEET_SANITIZE OR CMAKE_CROSSCOMPILING OR NOT SLEET_INSTALL OR NOT SLEET_BUILD_COMMANDS)
    return()
endif()

add_executable(test_languages_member together/member.c)
target_link_libraries(test_languages_member PRIVATE sleet::sleet)

add_executable(test_line_vectors line_vectors.c)
target_link_libraries(test_line_vectors PRIVATE sleet_test_support)

find_program(SLEET_JAVAC javac)
if(SLEET_JAVAC)
    file(REAL_PATH ${SLEET_JAVAC} javac)
    get_filename_component(headers ${javac}/../../include ABSOLUTE)
    find_path(SLEET_JNI_HEADERS jni.h HINTS ${headers} ENV JAVA_HOME PATH_SUFFIXES include)
endif()
if(SLEET_JNI_HEADERS)
    add_library(sleet_jni OBJECT ${PROJECT_SOURCE_DIR}/bindings/java/src/main/c/native.c)
    target_include_directories(sleet_jni SYSTEM PRIVATE ${SLEET_JNI_HEADERS} ${SLEET_JNI_HEADERS}/linux)
    target_link_libraries(sleet_jni PRIVATE sleet::sleet)
endif()

foreach(name java go rust together)
    sleet_add_script_test(languages_${name} ${name}_test.sh)
endforeach()
# Compilers keep every CPU busy, and two runs of Maven cannot share its cache.
set_tests_properties(languages_java languages_go languages_together
                     PROPERTIES RESOURCE_LOCK toolchains COST 3)
